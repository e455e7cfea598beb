"""Plays another client of the tables in the working folder."""

import sys

import lance
import numpy as np
import pyarrow as pa


def write():
    ids = np.arange(3000)
    vectors = np.stack([ids] + [np.sin(ids * d / 500) for d in range(1, 8)], axis=1)
    table = pa.table(
        {
            "id": ids,
            "s": [f"s{i}" for i in ids],
            "v": pa.FixedSizeListArray.from_arrays(vectors.astype("float32").ravel(), 8),
        }
    )
    for name, options in (("flat", {}), ("pq", {"num_sub_vectors": 2})):
        docs = lance.write_dataset(table, f"{name}.lance", max_rows_per_file=1000)
        docs.create_index("v", f"IVF_{name.upper()}", num_partitions=8, **options)
        docs.create_scalar_index("id", "ZONEMAP")
        docs.create_scalar_index("s", "BTREE")
        docs.delete("id = 5")


def read():
    ours = lance.dataset("ours.lance")
    print("rows:", ours.count_rows())
    print("filtered:", ours.to_table(filter="id = 7").drop_columns("v").to_pylist())
    print("tagged:", lance.dataset("ours.lance", version="first").count_rows())
    nearest = {"column": "v", "q": [41.9, 1], "k": 2}
    search = ours.scanner(columns=["id"], nearest=nearest)
    print("nearest:", search.to_table()["id"].to_pylist(), "ANN" in search.explain_plan())


{"write": write, "read": read}[sys.argv[1]]()

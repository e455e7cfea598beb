import numpy as np
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions

import lance_spark

ODD_NAME = "it's {a} :name"


@pytest.fixture(scope="module")
def docs(spark):
    """Row i lies at (10 i, 0), but for three near-duplicates."""
    moved = {7: 30.5, 8: 31.25, 150: 990.25}
    rows = [
        (i, i % 2, "it's a {rare} word" if i == 42 else "common", [moved.get(i, 10.0 * i), 0.0])
        for i in range(200)
    ]
    frame = spark.createDataFrame(rows, [ODD_NAME, "tenant", "body", "v"])
    lance_spark.with_vector(frame, "v", np.int64(2)).writeTo("lance.docs").create()
    spark.sql("ALTER TABLE lance.docs CREATE INDEX near USING ivf_flat (v)")
    spark.sql("ALTER TABLE lance.docs CREATE INDEX words USING fts (body)")
    return spark.table("lance.docs")


def ids(frame):
    return [row[0] for row in frame.collect()]


def test_duplicates_name_the_lowest_id_nearby(docs):
    found = lance_spark.duplicates(docs, ODD_NAME, within=1)
    assert found.columns == [ODD_NAME, "duplicate_of"]
    assert sorted(map(tuple, found.collect())) == [(7, 3), (8, 7), (150, 99)]
    same_tenant = lance_spark.duplicates(docs, ODD_NAME, within=2, matching=["tenant"], column="v")
    assert list(map(tuple, same_tenant.collect())) == [(7, 3)]


def test_nearest_join_takes_doubles_and_a_python_filter(spark, docs):
    queries = spark.createDataFrame(
        [("a", [104.0, 0.0]), ("b", None)], "name string, q array<double>"
    )
    is_odd = functions.udf(lambda tenant: tenant == 1, "boolean")
    pairs = lance_spark.nearest_join(
        queries.cache(), docs.where(is_odd("tenant")), k=np.int32(2), left_outer=True
    )
    rows = pairs.select("query.name", "score").orderBy("name", "score").collect()
    assert list(map(tuple, rows)) == [("a", 6.0), ("a", 14.0), ("b", None)]
    assert queries.storageLevel.useMemory


def test_searches_take_a_name_or_a_frame(docs):
    nearest = lance_spark.vector_search("lance.docs", np.array([411, 0], np.float32), 2)
    assert [(row[0], row._distance) for row in nearest.collect()] == [(41, 1.0), (42, 81.0)]
    even = lance_spark.vector_search(
        docs.where("tenant = 0"), [411, 0], limit=1, columns=[ODD_NAME], filter="body = 'common'"
    )
    assert list(map(tuple, even.collect())) == [(40, 121.0)]
    assert ids(lance_spark.search(docs, "'); {rare} :p0 \\")) == [42]
    assert ids(lance_spark.hybrid_search("lance.docs", (411, 0), "rare", k=2)) == [42, 41]


def test_a_mistake_is_named(docs):
    with pytest.raises(TypeError, match="body must be an array of numbers, but is string"):
        lance_spark.with_vector(docs, "body", 2)
    with pytest.raises(PySparkException, match="Did you mean nprobes"):
        lance_spark.vector_search("lance.docs", [1, 2], nprobe=1).collect()
    with pytest.raises(PySparkException, match="has 3 elements"):
        lance_spark.vector_search("lance.docs", [1, 2, 3]).collect()

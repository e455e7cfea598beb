"""Times FAISS on the vectors of `bin/bench knn`, and prints the seconds of its search alone.

Arguments: the data set's folder, the vectors' length, k, the index as FAISS's factory names it,
and the recall to reach. It tries the index's settings, and prints one line for the fastest that
reaches the recall: its probes (or efSearch), its refine factor, its recall and its seconds.
"""

from __future__ import annotations

import bisect
import pathlib
import statistics
import sys
import time

import faiss
import numpy as np

REFINE_FACTORS = (2, 3, 4, 6, 10, 16)
MAX_BREADTH = 128


def load(folder: str, length: int, factory: str) -> faiss.Index:
    """Builds the index, unless an earlier run has."""
    file = pathlib.Path(folder, f"{factory}.faiss")
    if not file.exists():
        rows = np.fromfile(f"{folder}/rows.f32", dtype=">f4").reshape(-1, length).astype("f4")
        index = faiss.index_factory(length, factory)
        index.train(rows)
        index.add(rows)
        faiss.write_index(index, str(file))
    return faiss.read_index(str(file))


def main(folder: str, length: int, k: int, factory: str, wanted_recall: float) -> None:
    faiss.omp_set_num_threads(2)
    queries = np.fromfile(f"{folder}/queries.f32", dtype=">f4").reshape(-1, length).astype("f4")
    truth = np.fromfile(f"{folder}/truth.i32", dtype=">i4").reshape(-1, k)
    index = load(folder, length, factory)
    refines = factory.endswith("RFlat")

    def search(breadth: int, factor: int) -> tuple[float, float]:
        if factory != "Flat":
            name = "efSearch" if factory.startswith("HNSW") else "nprobe"
            faiss.ParameterSpace().set_index_parameter(index, name, breadth)
        if refines:
            index.k_factor = factor
        start = time.perf_counter()
        found = index.search(queries, k)[1]
        seconds = time.perf_counter() - start
        return (found[:, :, None] == truth[:, None, :]).any(axis=2).mean(), seconds

    def fewest(factor: int) -> tuple[int, int, float, float]:
        """Returns the line for the least breadth that reaches the recall, or for the greatest."""

        def recall_at(breadth: int) -> float:
            return search(breadth, factor)[0]

        breadths = range(1, 1 if factory == "Flat" else MAX_BREADTH)
        breadth = 1 + bisect.bisect_left(breadths, wanted_recall, key=recall_at)
        runs = [search(breadth, factor) for _ in range(3)]
        return breadth, factor, runs[0][0], statistics.median(seconds for _, seconds in runs)

    lines = [fewest(factor) for factor in (REFINE_FACTORS if refines else (1,))]
    print(*min(lines, key=lambda line: (line[2] < wanted_recall, line[3])))


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4], float(sys.argv[5]))

"""Times FAISS on the vectors of `bin/bench knn`, and prints the seconds of its search alone.

Arguments: the data set's folder, the vectors' length, k, the number of IVF lists (0 for an exact
search), and the recall to reach. It prints one line: probes, recall, seconds.
"""

import statistics
import sys
import time

import faiss
import numpy as np


def main(folder, length, k, lists, wanted_recall):
    faiss.omp_set_num_threads(2)
    rows = np.fromfile(f"{folder}/rows.f32", dtype=">f4").reshape(-1, length).astype("f4")
    queries = np.fromfile(f"{folder}/queries.f32", dtype=">f4").reshape(-1, length).astype("f4")
    truth = np.fromfile(f"{folder}/truth.i32", dtype=">i4").reshape(-1, k)
    index = faiss.index_factory(length, f"IVF{lists},Flat" if lists else "Flat")
    index.train(rows)
    index.add(rows)

    def search():
        start = time.perf_counter()
        found = index.search(queries, k)[1]
        seconds = time.perf_counter() - start
        return (found[:, :, None] == truth[:, None, :]).any(axis=2).mean(), seconds

    probes = 0
    recall, _ = (0, 0) if lists else search()
    while recall < wanted_recall and probes < lists:
        probes += 1 + probes // 8
        index.nprobe = probes
        recall, _ = search()
    print(probes, recall, statistics.median(search()[1] for _ in range(3)))


main(sys.argv[1], *map(int, sys.argv[2:5]), float(sys.argv[5]))

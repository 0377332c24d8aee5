"""Audits a transcript on Dask clusters of one and of two workers, in turn, each on one thread.

python bench/audit_workers.py DIR/transcript [RUNS]
"""

import statistics
import sys
import time

from distributed import Client, LocalCluster

import biprime


def seconds(transcript: str, workers: int) -> float:
    cluster = LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        start = time.perf_counter()
        biprime.audit(transcript, executor=client.get_executor(), threads=1)
        return time.perf_counter() - start


def main(transcript: str, runs: str = "3") -> None:
    pairs = [(seconds(transcript, 1), seconds(transcript, 2)) for _ in range(int(runs))]
    for label, times in zip(["one worker", "two workers"], zip(*pairs, strict=True), strict=True):
        print(f"{label}: {statistics.mean(times):.1f} s, from {min(times):.1f} to {max(times):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

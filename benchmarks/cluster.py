"""A first load, and then the other goals, on one Dask worker and on two, each with one thread.

usage: python -m benchmarks.cluster [GOAL ...]
"""

import sys

from distributed import LocalCluster

from benchmarks.measure import data_set, from_scratch, recsys

OPTIONS = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}


def seconds_on(workers, goals):
    """Of each step, and of the whole process."""
    with LocalCluster(n_workers=workers, threads_per_worker=1, **OPTIONS) as cluster:
        run = ("run", *goals, f"--set=scheduler={cluster.scheduler_address}")
        recsys(from_scratch(data_set("hm", 0.1)), *run)  # the workers load their libraries
        cost = recsys(from_scratch(data_set("hm")), *run)
    return cost.steps() | {"whole process": cost.seconds}


if __name__ == "__main__":
    one, two = (seconds_on(workers, sys.argv[1:] or ["trending"]) for workers in (1, 2))
    print("| Step | One worker, s | Two, s | Speed-up |\n|---|---|---|---|")
    for name, slow in one.items():
        print(f"| {name} | {slow:.1f} | {two[name]:.1f} | {slow / max(two[name], 0.1):.2f} |")

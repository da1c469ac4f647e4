"""The sharded steps of a large run, on one Dask worker and on two, each with one thread.

usage: python -m benchmarks.cluster [SCALE]
"""

import shutil
import sys

from distributed import LocalCluster

from benchmarks.measure import data_set, from_scratch, recsys
from recsys_assets.goals import GRAPH

GOALS = ("trending", "recommend", "reorder")
SHARDED = [table for step in GRAPH.steps if step.partitioned_by == "shard" for table in step.writes]


def rebuild_shards(folder, workers):
    """Everything else stays current, so the whole run is the sharded steps."""
    for table in SHARDED:
        shutil.rmtree(folder / "assets" / table.name)
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **options) as cluster:
        on_cluster = f"--set=scheduler={cluster.scheduler_address}"
        recsys(from_scratch(data_set("shop")), "run", on_cluster)  # workers load their libraries
        return recsys(folder, "run", *GOALS, on_cluster).steps()


if __name__ == "__main__":
    folder = data_set("hm", float(sys.argv[1]) if sys.argv[1:] else 1)
    recsys(folder, "run", *GOALS)
    one, two = (rebuild_shards(folder, workers) for workers in (1, 2))
    rows = {name: (one[name], two[name]) for name in one}
    rows["all"] = sum(one.values()), sum(two.values())
    print("| Step | One worker, s | Two, s | Speed-up |\n|---|---|---|---|")
    for name, (slow, fast) in rows.items():
        print(f"| {name} | {slow:.1f} | {fast:.1f} | {slow / max(fast, 0.1):.2f} |")

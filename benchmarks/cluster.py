"""The sharded stages of a large run, on one Dask worker and on two, each with one thread.

usage: python -m benchmarks.cluster [SCALE]
"""

import sys

from distributed import LocalCluster

from benchmarks.measure import data_set, from_scratch, recsys
from recsys_assets.pipeline.graph import STAGES

SHARDED = {stage.name for stage in STAGES if stage.partitioned_by == "shard"}

if __name__ == "__main__":
    folder, seconds = data_set("hm", float(sys.argv[1]) if sys.argv[1:] else 0.3), []
    for workers in (1, 2):
        with LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            memory_limit=0,
        ) as cluster:
            on_cluster = f"--set=scheduler={cluster.scheduler_address}"
            recsys(
                from_scratch(data_set("shop")), "run", on_cluster
            )  # workers load their libraries
            stages = recsys(
                from_scratch(folder), "run", "trending", "recommend", "reorder", on_cluster
            ).stages()
        seconds.append(sum(time for name, time in stages.items() if name in SHARDED))
        print(
            f"{workers} worker(s): {seconds[-1]:.1f} s sharded, {sum(stages.values()):.1f} s in all"
        )
    print(f"Speed-up of the sharded stages: {seconds[0] / seconds[1]:.2f}")

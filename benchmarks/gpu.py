"""Every step on the CPU and on the GPU, and how far their lists agree.

usage: python -m benchmarks.gpu [SCALE]
"""

import sys

import pandas as pd

from benchmarks.measure import data_set, from_scratch, recsys
from recsys_assets.compute.device import gpu_problem

if __name__ == "__main__":
    if problem := gpu_problem():
        sys.exit(f"No GPU to measure: {problem}.")
    folder, seconds, lists = data_set("hm", float(sys.argv[1]) if sys.argv[1:] else 1), {}, {}
    for device in ("cpu", "cuda"):
        recsys(from_scratch(data_set("shop")), "run", f"--set=device={device}")  # compiles kernels
        seconds[device] = recsys(from_scratch(folder), "run", f"--set=device={device}").steps()
        lists[device] = pd.read_csv(folder / "exports/trending.csv")["prediction"]
    table = pd.DataFrame(seconds)
    table.loc["all"] = table.sum()
    print(table.assign(speed_up=table["cpu"] / table["cuda"]).round(1))
    print(f"Equal trending lists: {(lists['cpu'] == lists['cuda']).mean():.2%}")

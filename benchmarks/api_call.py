"""Prints the seconds that `api.trending` takes, its import included, and the GB beyond its input.

usage: python -m benchmarks.api_call {pandas,polars,pyarrow} LOG.parquet
"""

import sys
import time
from importlib import import_module
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def gigabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e9


if __name__ == "__main__":
    library, path = sys.argv[1:]
    read = pq.read_table if library == "pyarrow" else import_module(library).read_parquet
    log = read(path)
    pa.default_memory_pool().release_unused()
    Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak of the reading
    before, started = gigabytes("VmRSS"), time.perf_counter()
    import_module("recsys_assets.api").trending(log)
    print(time.perf_counter() - started, gigabytes("VmHWM") - before)

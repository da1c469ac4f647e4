"""Times a command as a whole process, and makes the data sets that the benchmarks share."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
YARDSTICKS = Path(__file__).parent / "yardsticks"
WORK = Path(os.environ.get("BENCH_DIR", "data/bench")).absolute()


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    output: str

    def steps(self):
        lines = [line.split() for line in self.output.splitlines() if line.startswith("  built")]
        return {words[1]: float(words[2]) for words in lines}


def measure(*command, reads=None, **environment):
    """The folder `reads` is brought into the page cache first, so no side waits for the disk."""
    for path in reads.iterdir() if reads else ():
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass
    os.sync()
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | environment,
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{output}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9, output)


def recsys(folder, *arguments):
    return measure(BIN / "recsys", *arguments, "--data", folder, reads=folder / "raw")


def earlier_recsys(commit, *arguments):
    """The command as it was at that commit of this repository, on today's libraries."""
    if not (source := WORK / commit).exists():
        archive = WORK / f"{commit}.tar"
        measure("git", "-C", Path(__file__).parent.parent, "archive", "--output", archive, commit)
        shutil.unpack_archive(archive, source)
    return measure(BIN / "recsys", *arguments, PYTHONPATH=str(source))


def yardstick(script, folder):
    raw = folder / "raw"
    return measure(
        sys.executable, YARDSTICKS / f"{script}.py", raw, WORK / "yardstick.csv", reads=raw
    )


def data_set(kind, scale=1.0):
    folder = WORK / f"{kind}-{scale:g}"
    if not (folder / "complete").exists():
        measure(sys.executable, "-m", "benchmarks.synthetic", kind, folder / "raw", scale)
        (folder / "complete").touch()
    return folder


def from_scratch(folder):
    for name in ("assets", "cache", "exports", "dagster"):
        shutil.rmtree(folder / name, ignore_errors=True)
    (folder / "format.json").unlink(missing_ok=True)
    return folder


def report(work, cost, against=None):
    ratio = f"{against.seconds:.1f} | {cost.seconds / against.seconds:.2f}" if against else " | "
    print(f"| {work} | {cost.seconds:.1f} | {ratio} | {cost.gigabytes:.1f} |", flush=True)

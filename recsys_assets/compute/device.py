"""Chooses between the CPU and a GPU, and hands out the frame library for the choice."""

import importlib
import importlib.util
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import pyarrow as pa

from recsys_assets.compute.threads import thread_map
from recsys_assets.errors import InputError


class Frame(Any):
    """In annotations: a DataFrame of pandas or of cudf, whichever the device uses."""


@dataclass(frozen=True)
class Device:
    name: str = "cpu"  # also XGBoost's `device`
    reason: str = "device=cpu"

    @property
    def frames(self) -> Any:
        return importlib.import_module("cudf" if self.name == "cuda" else "pandas")

    def to_frame(self, table: pa.Table) -> Frame:
        if self.name == "cuda":
            return self.frames.DataFrame.from_arrow(table)
        return table.to_pandas(split_blocks=True, use_threads=False)

    def map(self, function: Callable[[Any], Any], arguments: Iterable[Any]) -> list[Any]:
        """On threads, but one at a time on a GPU, whose memory is scarce."""
        if self.name == "cuda":
            return list(map(function, arguments))
        return thread_map(function, arguments)


def to_arrow(frame: Frame) -> pa.Table:
    if hasattr(frame, "to_arrow"):
        return frame.to_arrow(preserve_index=False)
    return pa.Table.from_pandas(frame, preserve_index=False)


def choose_device(wanted: str) -> Device:
    if wanted == "cpu":
        return Device()
    problem = gpu_problem()
    if problem is None:
        return Device("cuda", "the GPU matched pandas on a test log")
    if wanted == "cuda":
        raise InputError(
            f"device=cuda, but {problem}. Install the `gpu` extra (pip install '.[gpu]') on a "
            "machine with an NVIDIA GPU and driver, or set device=cpu."
        )
    return Device("cpu", problem)


@cache
def gpu_problem() -> str | None:
    """Why the GPU cannot be used, if it cannot."""
    if importlib.util.find_spec("cudf") is None:
        return "the optional GPU library cudf is not installed"
    # Without a device, importing cudf can crash the process, so a child goes first.
    command = [sys.executable, "-m", "recsys_assets.gpu_probe"]
    try:
        probe = subprocess.run(command, capture_output=True, text=True, timeout=120)
    except subprocess.TimeoutExpired:
        return "the GPU test did not finish"
    if probe.returncode == 0:
        return None
    last_words = probe.stderr.strip().rpartition("\n")[2] or f"exit status {probe.returncode}"
    return f"the GPU test failed ({last_words})"

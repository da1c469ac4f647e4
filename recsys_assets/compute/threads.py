"""The thread count, set in one place for Arrow, XGBoost and the kernels."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import joblib
import pyarrow as pa

A = TypeVar("A")
B = TypeVar("B")

# Memory grows with the tasks in flight, so spare cores go to Arrow and XGBoost instead.
MOST_TASKS_AT_ONCE = 4


def use_threads(threads: int | None) -> None:
    pa.set_cpu_count(threads or joblib.cpu_count())  # joblib honours a container's CPU quota


def thread_count() -> int:
    return pa.cpu_count()


def thread_map(function: Callable[[A], B], arguments: Iterable[A]) -> list[B]:
    with ThreadPoolExecutor(_tasks_at_once()) as pool:
        return list(pool.map(function, arguments))


def thread_stream(function: Callable[[A], B], arguments: Iterable[A]) -> Iterator[B]:
    """Like `thread_map`, but hands over each result as soon as it is its turn."""
    options = {"pre_dispatch": "n_jobs", "batch_size": 1, "return_as": "generator"}
    return joblib.Parallel(_tasks_at_once(), "threading", **options)(
        map(joblib.delayed(function), arguments)
    )


def _tasks_at_once() -> int:
    return min(thread_count(), MOST_TASKS_AT_ONCE)

"""The thread count, set in one place for Arrow, XGBoost and the kernels."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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


def thread_stream(function: Callable[[A], B], arguments: Sequence[A]) -> Iterator[B]:
    """Like `thread_map`, but a few at a time, so that only those results are held."""
    for start in range(0, len(arguments), size := _tasks_at_once()):
        yield from thread_map(function, arguments[start : start + size])


def _tasks_at_once() -> int:
    return min(thread_count(), MOST_TASKS_AT_ONCE)

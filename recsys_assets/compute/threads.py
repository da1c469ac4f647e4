"""The thread count, set in one place for Arrow, XGBoost and the kernels."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import joblib
import pyarrow as pa

# Memory grows with the tasks in flight, so spare cores go to Arrow and XGBoost instead.
MOST_TASKS_AT_ONCE = 4


def use_threads(threads: int | None) -> None:
    pa.set_cpu_count(threads or joblib.cpu_count())  # joblib honours a container's CPU quota


def thread_count() -> int:
    return pa.cpu_count()


def thread_map[A, B](function: Callable[[A], B], arguments: Iterable[A]) -> list[B]:
    with ThreadPoolExecutor(_tasks_at_once()) as pool:
        return list(pool.map(function, arguments))


def thread_stream[A, B](function: Callable[[A], B], arguments: Iterable[A]) -> Iterator[B]:
    """Like `thread_map`, but only a few results ahead of the caller, so that few are held."""
    with ThreadPoolExecutor(size := _tasks_at_once()) as pool:
        ahead: deque[Future[B]] = deque()
        for argument in arguments:
            ahead.append(pool.submit(function, argument))
            if len(ahead) > size:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _tasks_at_once() -> int:
    return min(thread_count(), MOST_TASKS_AT_ONCE)

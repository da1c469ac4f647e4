"""The one way that this package compiles a function."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, wraps
from threading import Lock
from typing import Any, cast

from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]
_LOADING = Lock()


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use and keep the result on disk. Kernels release the GIL, so that shards
    run side by side on threads."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        with _LOADING:
            compiled = _compiled(function)
        return compiled(*arguments)

    return cast(F, call)


@contextmanager
def loading_meanwhile() -> Iterator[None]:
    """numba takes most of a second to start, so let it do that beside other work. That work must
    not import SciPy or cudf: two threads that import one package can each see half of it."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(kernel(_nothing))
        yield


def _nothing() -> None:
    pass


@cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    import numba  # a run with nothing to do never needs it

    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # a read-only install with no home folder compiles in every run
        compiled.enable_caching()
    return compiled

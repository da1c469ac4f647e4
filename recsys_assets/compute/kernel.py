"""The one way that this package compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from threading import Lock, Thread
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]
F = TypeVar("F", bound=Callable[..., Any])
_LOADING = Lock()


def kernel(function: F) -> F:
    """Compile on first use and keep the result on disk. Kernels release the GIL, so that shards
    run side by side on threads."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        with _LOADING:
            compiled = _compiled(function)
        return compiled(*arguments)

    return cast(F, call)


@cache
def start_loading() -> None:
    """numba takes most of a second to start. Call this before work that leaves a core idle."""
    Thread(target=kernel(_nothing)).start()


def _nothing() -> None:
    pass


@cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    import numba  # a run with nothing to do never needs it

    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # a read-only install with no home folder compiles in every run
        compiled.enable_caching()
    return compiled

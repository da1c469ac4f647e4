"""The one way that this package compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use and keep the result on disk. Kernels release the GIL, so that shards
    run side by side on threads."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # a read-only install with no home folder compiles in every run
        compiled.enable_caching()
    return compiled

"""Gives freed memory back to the system, or each step would start from the last one's peak."""

import ctypes
import platform

import pyarrow as pa


def release_memory() -> None:
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":  # it keeps what NumPy's threads have freed
        ctypes.CDLL(None).malloc_trim(0)

"""Files that are read as memory, without counting against it for longer than they are in use."""

import ctypes
import mmap
from pathlib import Path
from threading import Lock
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa

from recsys_assets.compute.kernel import Array

WORTH_DROPPING = 1 << 20  # bytes
_mapped: WeakValueDictionary[int, Array] = WeakValueDictionary()
_lock = Lock()
_libc = ctypes.CDLL(None)


def map_file(path: Path) -> Array:
    """Its bytes, read-only. They stay valid once the file is deleted."""
    with pa.memory_map(str(path)) as file:
        data = np.frombuffer(file.read_buffer(), np.uint8)
    if len(data) >= WORTH_DROPPING:
        with _lock:
            _mapped[id(data)] = data
    return data


def drop_pages() -> None:
    """Call it after each piece of work. What is needed again comes back from the system's cache."""
    with _lock:
        alive = list(_mapped.values())
    for data in alive:
        start, size = ctypes.c_void_p(data.ctypes.data), ctypes.c_size_t(len(data))
        _libc.madvise(start, size, mmap.MADV_DONTNEED)

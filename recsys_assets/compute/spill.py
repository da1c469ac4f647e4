"""Keeps large arrays in memory up to a budget, and beyond it in mapped files."""

import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from threading import RLock

import numpy as np
from numpy.typing import DTypeLike

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.mapped import drop_pages, map_file

BUDGET_BYTES = 600 << 20


class Spill:
    """Without `new_file`, everything stays in memory. All that it returns is read-only."""

    def __init__(self, new_file: Callable[[], Path] | None = None) -> None:
        self.new_file, self.in_memory, self._lock = new_file, 0, RLock()

    def hold(self, array: Array) -> Array:
        if not self._fits(array.nbytes):
            return self._in_file([array], array.dtype)
        self._count(array.nbytes)
        weakref.finalize(array, self._count, -array.nbytes)
        array.flags.writeable = False
        return array

    def join(self, parts: Iterable[Array], rows: int, kind: DTypeLike) -> Array:
        """The parts end to end. They are asked for one at a time."""
        if not self._fits(rows * np.dtype(kind).itemsize):
            return self._in_file(parts, kind)
        whole, start = np.empty(rows, kind), 0
        for part in parts:
            whole[start : (start := start + len(part))] = part
        return self.hold(whole)

    def _fits(self, size: int) -> bool:
        return not self.new_file or not size or self.in_memory + size <= BUDGET_BYTES

    def _count(self, size: int) -> None:
        with self._lock:
            self.in_memory += size

    def _in_file(self, parts: Iterable[Array], kind: DTypeLike) -> Array:
        assert self.new_file
        path = self.new_file()
        try:
            with path.open("wb") as file:
                for part in parts:
                    file.write(np.ascontiguousarray(part, kind).data)
                    drop_pages()
            return map_file(path).view(kind)
        finally:
            path.unlink(missing_ok=True)

"""A model's input. Features stay at their own grain until a matrix is built, a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recsys_assets.compute.kernel import Array, Columns, kernel

# XGBoost needs a quarter of the memory and half the time when no cell is missing. So NaN enters
# it as a number below every real one, and no infinity enters it at all.
MISSING, LARGEST = -1e30, 1e30
CHUNK_ROWS = 1 << 15


@dataclass
class Inputs:
    own: Columns  # a value for each row
    joined: Sequence[tuple[Columns, Array]] = ()  # a table, and each row's place in it

    def __len__(self) -> int:
        return len(next(iter(self.own.values())))

    @property
    def names(self) -> list[str]:
        return [*self.own, *(name for table, _ in self.joined for name in table)]

    def column(self, name: str) -> Array:
        found = (table[name][rows] for table, rows in self.joined if name in table)
        return self.own[name] if name in self.own else next(found)

    def chunks(self, names: Sequence[str]) -> Iterator[Array]:
        place = {name: column for column, name in enumerate(names)}
        if absent := place.keys() - self.names:
            raise KeyError(f"no such features: {sorted(absent)}")

        def stack(table: Columns, rows: slice, axis: int) -> tuple[Array, Array]:
            wanted = [name for name in table if name in place]
            values = np.stack([table[name][rows] for name in wanted], axis, dtype=np.float32)
            return values, np.array([place[name] for name in wanted])

        joined = [(*stack(t, slice(None), 1), rows) for t, rows in self.joined if place.keys() & t]
        for start in range(0, len(self), CHUNK_ROWS):
            chunk = slice(start, min(start + CHUNK_ROWS, len(self)))
            matrix = np.empty((chunk.stop - start, len(names)), np.float32)
            if place.keys() & self.own:
                values, columns = stack(self.own, chunk, 0)
                _copy(values.T, columns, np.arange(len(matrix), dtype=np.int32), matrix)
            for values, columns, rows in joined:
                _copy(values, columns, rows[chunk].astype(np.int32), matrix)
            yield matrix

    def matrix(self, names: Sequence[str]) -> Array:
        return np.concatenate([np.empty((0, len(names)), np.float32), *self.chunks(names)])


@kernel
def _copy(values: Array, columns: Array, rows: Array, matrix: Array) -> None:
    low, high = np.float32(MISSING), np.float32(LARGEST)
    for row in range(len(rows)):
        for column in range(len(columns)):
            value = values[rows[row], column]
            matrix[row, columns[column]] = min(value, high) if value > low else low

"""A table whose rows are read only when asked for, so that a step can take a part at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.kernel import Columns

# Given columns, and values of key columns, it returns one file's rows.
PartReader = Callable[[Sequence[str] | None, Mapping[str, int]], pa.Table]


@dataclass(frozen=True)
class LazyTable:
    parts: tuple[PartReader, ...]
    is_sharded: bool = False
    keys: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: pa.Table) -> Self:
        return cls((partial(select, rows),))

    def shard(self, number: int) -> Self:
        """A table that is not split by shard serves every shard whole."""
        return (
            replace(self, parts=(self.parts[number],), is_sharded=False)
            if self.is_sharded
            else self
        )

    def shards(self) -> list[Self]:
        return list(map(self.shard, range(len(self.parts)))) if self.is_sharded else [self]

    def where(self, **keys: int) -> Self:
        """Only the rows with these values, as in `where(layer=0)`."""
        return replace(self, keys={**self.keys, **keys})

    def held(self) -> Self:
        """Read once and kept in memory, for a table that will be asked many times."""
        return replace(self, parts=tuple(partial(select, part(None, {})) for part in self.parts))

    def read(self, *columns: str) -> pa.Table:
        """By default, every column."""
        return pa.concat_tables(part(columns or None, self.keys) for part in self.parts)

    def arrays(self, *columns: str) -> Columns:
        return arrays(self.read(*columns))


def select(rows: pa.Table, columns: Sequence[str] | None, keys: Mapping[str, int]) -> pa.Table:
    for name, value in keys.items():
        found = np.flatnonzero(rows[name].to_numpy() == value)
        is_span = len(found) and found[-1] - found[0] == len(found) - 1  # which needs no copy
        rows = rows.slice(found[0], len(found)) if is_span else rows.take(found)
    return rows if columns is None else rows.select(list(columns))

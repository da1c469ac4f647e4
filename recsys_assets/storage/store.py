"""What steps read and write tables through, and the store in memory for backtests and the API."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol

import pyarrow as pa

from recsys_assets.settings import Settings
from recsys_assets.storage.lazy import LazyTable, select
from recsys_assets.storage.parquet import Where
from recsys_assets.storage.table import Split, Table

Part = int | None  # a shard or a week; None for a table that is not split
Names = Sequence[str] | None


def part_key(split: Split | None, part: Part) -> str:
    return f"{part:03d}" if split == "week" else f"{part:02d}"


def parts_of(split: Split | None, settings: Settings) -> Sequence[Part]:
    return [None] if split is None else range({"shard": settings.shards}.get(split, settings.weeks))


class Place(NamedTuple):
    """One file's share of a table. A large shard has several pieces, each a range of users."""

    part: Part
    piece: int = 0


class Store(Protocol):
    settings: Settings
    pieces: int  # of each shard

    def read(self, table: Table, place: Place, columns: Names, where: Where) -> pa.Table: ...
    def write(self, table: Table, place: Place, data: pa.Table) -> None: ...


def places_of(
    store: Store, split: Split | None, parts: Sequence[Part] | None = None
) -> list[Place]:
    """By default, of all partitions."""
    pieces = range(store.pieces if split == "shard" else 1)
    return [
        Place(part, piece) for part in parts or parts_of(split, store.settings) for piece in pieces
    ]


def scan(store: Store, table: Table, parts: Sequence[Part] | None = None) -> LazyTable:
    readers = (partial(store.read, table, place) for place in places_of(store, table.split, parts))
    return LazyTable(tuple(readers), table.split == "shard")


@dataclass
class MemoryStore:
    settings: Settings
    pieces: int = 1
    tables: dict[str, dict[Place, pa.Table]] = field(default_factory=dict)

    def read(self, table: Table, place: Place, columns: Names, where: Where) -> pa.Table:
        return select(self.tables[table.name][place], columns, where)

    def write(self, table: Table, place: Place, data: pa.Table) -> None:
        self.tables.setdefault(table.name, {})[place] = data.combine_chunks()

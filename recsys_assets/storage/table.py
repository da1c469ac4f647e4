"""A table's declaration, which yields its Parquet schema, its first asset check and its docs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from recsys_assets.storage.columns import COLUMNS, FLOAT, Column

Split = Literal["shard", "week"]


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # also its asset key, its file's name, and the parameter by which steps read it
    row: str  # what one row is
    key: tuple[str, ...]  # rows are stored in this order
    values: tuple[str, ...] = ()
    split: Split | None = None
    has_features: bool = False  # further float columns, named by the code that fills them
    unique: bool = True
    keeps_rows: bool = False  # a refresh may add to its files; see additions.py
    passing: str = ""  # a column that marks the rows which each refresh replaces
    own_columns: Mapping[str, Column] = field(default_factory=dict)  # those of no other table

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.key, *self.values, *self.own_columns)

    def column(self, name: str) -> Column:
        return self.own_columns.get(name) or COLUMNS[name]

    def field(self, name: str) -> pa.Field:
        kind = self.column(name).type if name in self.columns else FLOAT
        # A missing number is NaN, so numeric columns reach numpy without a copy.
        return pa.field(name, kind, nullable=kind in (pa.string(), pa.binary()))

    def empty(self) -> pa.Table:
        return pa.schema(map(self.field, self.columns)).empty_table()

    def conform(self, data: pa.Table | Mapping[str, Any]) -> pa.Table:
        """The data in this table's types and column order. ValueError says why it does not fit."""
        names = list(data.column_names if isinstance(data, pa.Table) else data)
        features = [name for name in names if name not in self.columns]
        if missing := set(self.columns) - set(names):
            raise ValueError(f"it lacks the columns {sorted(missing)}")
        if features and not self.has_features:
            raise ValueError(f"it has the unknown columns {features}")
        schema = pa.schema(map(self.field, (*self.columns, *features)))
        table = pa.table([_typed(data[field.name], field) for field in schema], schema=schema)
        if not _in_order([table[name].to_numpy() for name in self.key], self.unique):
            raise ValueError(f"its key {self.key} repeats or is out of order")
        return table


def _typed(values: Any, field: pa.Field) -> pa.Array | pa.ChunkedArray:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        values = pa.array(values)
    values = values.cast(field.type, safe=not pa.types.is_floating(field.type))
    if values.null_count and pa.types.is_floating(field.type):
        return values.fill_null(np.nan)
    if values.null_count and not field.nullable:
        raise ValueError(f"its column {field.name} has missing values")
    return values


def _in_order(keys: list[Any], strictly: bool) -> bool:
    ascending: Any = not strictly
    for key in reversed(keys):
        ascending = (key[1:] > key[:-1]) | ((key[1:] == key[:-1]) & ascending)
    return not keys or bool(np.all(ascending))

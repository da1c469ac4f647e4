"""Builds `items` from the log's own columns and the optional files of products."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import take_or_null, titles
from recsys_assets.compute.kernel import Array
from recsys_assets.ingest.rows import Pieces
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.summary import Summary

ITEM_COLUMNS = {
    "name": "item_name",
    "category": "category",
    "department": "department",
    "family": "family",
}


@dataclass
class Catalogue:
    """What is known of the items that were sold. The later of two files has the last word."""

    sheets: Sequence[Sheet]  # the oldest first
    ids: pa.Array
    has_id: Array  # False where the id is only a name
    in_log: Mapping[str, pa.Array] = field(default_factory=dict)  # by role: the latest there

    @classmethod
    def of_log(
        cls,
        sheets: Sequence[Sheet],
        ids: pa.Array,
        has_id: Array,
        log: Pieces,
        texts: Mapping[str, pa.Array],
        summary: Summary,
    ) -> Self:
        in_log = {
            role: summary.latest(role, "item", _latest(log, role, texts[role], len(ids)))
            for role in ITEM_COLUMNS
            if role in log
        }
        return cls(sheets, ids, has_id, in_log)

    def table(self) -> pa.Table:
        """The files' word stands, and failing that the log's. But where a file has one title for
        all of a product's variants, the log has the better names."""
        columns = {"item_id": self.ids.cast(pa.string())}
        for role, name in ITEM_COLUMNS.items():
            options = [self.cells(role)]
            if role in self.in_log:
                is_first = role == "name" and any("full name" in sheet for sheet in self.sheets)
                options.insert(0 if is_first else 1, self.in_log[role])
            columns[name] = pc.coalesce(*options).cast(pa.string())
        return pa.table(columns)

    def cells(self, role: str) -> pa.Array:
        """Null where no file has it."""
        found = [
            _filled(take_or_null(sheet.text(role), rows))
            for sheet, rows in self._rows
            if role in sheet
        ]
        return pc.coalesce(*found, pa.nulls(len(self.ids), pa.string()))

    def withdrawn(self) -> list[int]:
        withdrawn = np.zeros(len(self.ids), bool)
        for sheet, rows in reversed(self._rows):
            if "withdrawn" in sheet:
                withdrawn[rows >= 0] = _is_withdrawn(sheet)[rows[rows >= 0]]
        return np.flatnonzero(withdrawn).tolist()

    def warnings(self) -> list[str]:
        missing = self.has_id & np.all([rows < 0 for _, rows in self._rows], axis=0)
        if not self.sheets or 5 * missing.sum() <= self.has_id.sum():
            return []
        return [
            f"The catalogue {self.sheets[0].name} does not match the "
            f"log: it lacks {missing.sum():,} "
            f"of the {self.has_id.sum():,} items sold. Check for lost "
            "leading zeros or another kind of id."
        ]

    @cached_property
    def _rows(self) -> list[tuple[Sheet, Array]]:
        """Each file, the latest first, with each item's row in it or -1."""
        found = []
        for sheet in reversed(self.sheets):
            rows = np.full(len(self.ids), -1)
            for matched in self._matches(sheet):
                rows = np.where(rows < 0, matched, rows)
            found.append((sheet, rows))
        return found

    def _matches(self, sheet: Sheet) -> Iterator[Array]:
        """By id and then, where either side has none, by name."""
        # A draft copy may share the SKU of a live product, so live rows come first.
        every = np.argsort(_is_withdrawn(sheet), kind="stable")

        def match(wanted: pa.Array, slot: str, among: Array) -> Array:
            at = pc.index_in(wanted, _filled(sheet.text(slot).take(among)), skip_nulls=True)
            return np.append(among, -1)[at.fill_null(-1).to_numpy()]

        idless = every
        if "item" in sheet:
            yield match(self.ids, "item", every)
            idless = every[sheet.per_row("item", sheet.blanks("item"))[every]]
        if not len(idless) and self.has_id.all():
            return
        names = pc.coalesce(self.in_log.get("name", self.ids), self.ids)
        for wanted, slot in ((names, "full name"), (names, "name"), (titles(names), "name")):
            if slot in sheet:
                yield np.where(self.has_id, match(wanted, slot, idless), match(wanted, slot, every))


def _filled(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _is_withdrawn(sheet: Sheet) -> Array:
    if "withdrawn" not in sheet:
        return np.zeros(sheet.rows, bool)
    return ~sheet.per_row("withdrawn", sheet.blanks("withdrawn"))


def _latest(log: Pieces, role: str, texts: pa.Array, items: int) -> pa.Array:
    best = np.full(items, np.iinfo(np.int64).min | 0xFFFFFFFF)  # its lower half reads as -1
    for rows in log:
        stated = rows[role] >= 0
        day = rows["day"][stated].astype(np.int64)
        np.maximum.at(best, rows["item"][stated], day << 32 | rows[role][stated])
    return take_or_null(texts, best.astype(np.int32))

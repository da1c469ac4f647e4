"""Gives lines the date, customer and status of their order, where that is in a file of its own."""

from collections.abc import Mapping
from pathlib import PurePosixPath

import numpy as np

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import kinds
from recsys_assets.ingest.columns.vocabulary import CREATED, is_among
from recsys_assets.ingest.rows import Rows
from recsys_assets.ingest.sheets.dates import NO_DAY
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.systems.system import Status
from recsys_assets.privacy import quoted

UNKNOWN = {
    "day": NO_DAY,
    "second": 0,
    "user": -1,
    "contact": -1,
    "store": -1,
    "status": Status.UNSTATED,
}


class OrderBooks:
    """What the tables of orders say, by order. `tables` come with the oldest first."""

    def __init__(self, tables: Mapping[Sheet, Rows], orders: int) -> None:
        self.tables, self.orders = tables, orders
        self._books: dict[tuple[Sheet, ...], Columns] = {}

    def beside(self, lines: Sheet) -> Columns:
        """Two shops in two folders may both have an order 1001, so a folder's own tables go
        first."""
        folder = PurePosixPath(lines.name).parent
        own = tuple(each for each in self.tables if PurePosixPath(each.name).parent == folder)
        sheets = (own or tuple(self.tables)) if "order" in lines else ()
        if sheets not in self._books:
            self._books[sheets] = self._book(sheets)
        return self._books[sheets]

    def join(self, lines: Sheet, rows: Rows) -> None:
        book = self.beside(lines)
        # When a line was entered need not be when it was ordered.
        is_dated = "day" in rows and not is_among(lines.columns["date"], CREATED)
        undated = rows.get("day") == NO_DAY if is_dated else np.ones(len(rows), bool)
        for name in book.keys() - {"status"}:
            theirs = book[name][rows["order"]]
            own = rows.columns.setdefault(name, np.full(len(rows), UNKNOWN[name], theirs.dtype))
            lacking = undated if name in ("day", "second") else own == UNKNOWN[name]
            np.copyto(own, theirs, where=lacking & (theirs != UNKNOWN[name]))
        if "status" in book:
            rows.columns["status"] = np.maximum(
                rows.get("status", Status.UNSTATED), book["status"][rows["order"]]
            )
        if "day" not in rows and lines.use == kinds.RETURNS.label:  # the sale's row will tell
            rows.columns["day"] = np.full(len(rows), NO_DAY, np.int32)
        if "day" not in rows or ("date" not in lines and book and _mostly(rows["day"] == NO_DAY)):
            raise InputError(
                f"Most order ids of {lines.name} are in no file of orders."
                if "day" in rows
                else lines.lack
            )
        doubts = [sheet.doubt for sheet in (self.tables if book else [lines]) if sheet.doubt]
        if "user" not in rows and doubts and lines.use == kinds.PURCHASES.label:
            raise InputError(doubts[0])

    def require_lines(self, with_lines: Array) -> list[str]:
        """A table none of whose orders has lines may be a log with an unknown item column.
        Returns warnings of those that lack some."""
        warnings = []
        for sheet, rows in self.tables.items():
            lacking = ~with_lines[rows["order"][rows["order"] >= 0]]
            if len(lacking) and lacking.all():
                raise InputError(f"No other file has the lines of these orders. {sheet.lack}")
            if 10 * lacking.sum() > len(lacking):
                warnings.append(
                    f"{lacking.sum():,} order(s) of {sheet.name} have no lines in any file."
                )
        return warnings

    def _book(self, sheets: tuple[Sheet, ...]) -> Columns:
        book: Columns = {}
        for sheet in sheets:
            rows = self.tables[sheet]
            for name in UNKNOWN.keys() & rows.columns.keys():
                # The last entry answers for lines without an order id.
                column = book.setdefault(
                    name, np.full(self.orders + 1, UNKNOWN[name], rows[name].dtype)
                )
                stated = (rows["order"] >= 0) & (rows[name] != UNKNOWN[name])
                order, values = rows["order"][stated], rows[name][stated]
                before = column[order]
                column[order] = values
                if name == "status":
                    column[order[(before == Status.VOID) | (values == Status.VOID)]] = Status.VOID
                elif name in ("day", "user"):
                    _refuse_twice(sheet, name, values, before, column[order])
        return book


def _mostly(marked: Array) -> bool:
    return bool(2 * marked.sum() > len(marked))


def _refuse_twice(sheet: Sheet, name: str, values: Array, before: Array, after: Array) -> None:
    """A later export may correct an order or two, but no more."""
    known = before != UNKNOWN[name]
    if (values != after).any() or (known.any() and _mostly(before[known] != values[known])):
        raise InputError(
            f"{sheet.name}: an order id stands twice with another "
            f"{'date' if name == 'day' else 'customer'}, "
            "so its lines cannot be placed. Put each shop's files in a folder of its own. If the "
            f'file is not needed:\n  files.{quoted(sheet.name)} = "ignore"'
        )

"""Reads all exports of a log into one set of rows, in which each purchase stands once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.facts import Facts
from recsys_assets.ingest.columns.confirm import GUEST_NUMBERS
from recsys_assets.ingest.columns.kinds import ORDERS
from recsys_assets.ingest.columns.statuses import StatusReader
from recsys_assets.ingest.dated.date_order import settle_dates
from recsys_assets.ingest.dated.joining import OrderBooks
from recsys_assets.ingest.dated.lines import has_product, read_lines
from recsys_assets.ingest.dated.orders import complete_orders
from recsys_assets.ingest.dated.sources import Sources
from recsys_assets.ingest.files import names
from recsys_assets.ingest.log import Rows, concatenate
from recsys_assets.ingest.overlaps.export import Export
from recsys_assets.ingest.overlaps.resolve import SUPERSEDED, Overlaps
from recsys_assets.ingest.sheets.dates import NO_DAY, today
from recsys_assets.ingest.sheets.ids import EXCLUDED
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.systems.system import Status
from recsys_assets.settings import Settings

Superseded = dict[str, list[str]]  # by sheet: those that hold all it has to say, if any do


class LogReader:
    def __init__(self, sources: Sources, settings: Settings) -> None:
        self.sources, self.settings = sources, settings
        self.moments = settle_dates(sources.logs + sources.orders, settings.date_order)
        self.statuses = StatusReader(sources.logs + sources.orders, settings)
        numbers = (
            pc.index(sources.texts["user"], each).as_py() for each in (EXCLUDED, *GUEST_NUMBERS)
        )
        self.nobodies = [number for number in numbers if number >= 0]
        oldest_first = sorted(sources.orders, key=lambda sheet: self._days(sheet).max(initial=0))
        tables = {sheet: self._lines(sheet) for sheet in oldest_first}
        self.books = OrderBooks(tables, len(sources.texts["order"]))

    def read(self, facts: Facts) -> tuple[Rows, Superseded]:
        by_name = {sheet.name: sheet for sheet in self.sources.logs}
        exports = [
            self._export([by_name[name] for name in table]) for table in names.whole_tables(by_name)
        ]
        holders = self._order_holders(exports)
        facts.warn("files_usable", self.books.require_lines(holders > 0))
        overlaps = Overlaps(exports, holders > 1, today(self.settings), self.settings.overlap)
        winners = overlaps.resolve()
        losers = set(exports) - set(winners)
        left_out: dict[str, int] = defaultdict(int, facts.left_out)
        for export in losers:
            left_out[SUPERSEDED] += sum(sheet.rows for sheet in export.sheets)
        columns = concatenate([_take_rows(export, left_out) for export in winners])
        self.statuses.refuse_unknown({sheet.name for export in losers for sheet in export.sheets})
        facts.left_out = dict(left_out)
        facts.latest_raw_day = max(int(export.days.max(initial=0)) for export in winners)

        rows = Rows(columns, facts.left_out)
        if len(winners) > 1:
            complete_orders(rows, across_files=True)
        rows.drop("no date", rows["day"] == NO_DAY)
        return rows, {
            sheet.name: []
            if export.is_needed
            else [each.name for later in export.replaced_by for each in later.sheets]
            for export in losers
            for sheet in export.sheets
        }

    def _export(self, sheets: list[Sheet]) -> Export:
        days = np.unique(np.concatenate([self._days(sheet) for sheet in sheets]))
        return Export(sheets, days, partial(self._rows, sheets), self.nobodies)

    def _days(self, sheet: Sheet) -> Array:
        days = np.empty(0, np.int32)
        if sheet in self.moments:
            days = self.moments[sheet].day
        if sheet.use != ORDERS.label and "day" in (book := self.books.beside(sheet)):
            days = np.append(days, book["day"][self.sources.places[sheet]["order"]])
        return days[days != NO_DAY]

    def _lines(self, sheet: Sheet) -> Rows:
        return read_lines(sheet, self.sources.places[sheet], self.moments.get(sheet), self.statuses)

    def _rows(self, sheets: list[Sheet]) -> Rows:
        parts, left_out = [], defaultdict[str, int](int)
        for sheet in sheets:
            self.books.join(sheet, part := self._lines(sheet))
            parts.append(part.columns)
            for reason, count in part.left_out.items():
                left_out[reason] += count
        rows = Rows(concatenate(parts), left_out)
        complete_orders(rows)  # first, since a row without an item may hold its order's customer
        rows.drop("no item", ~has_product(rows))
        return rows

    def _order_holders(self, exports: Sequence[Export]) -> Array:
        """How many exports have each order id."""
        holders = np.zeros(len(self.sources.texts["order"]) + 1, np.int32)
        for export in exports:
            places = [
                self.sources.places[each]["order"] for each in export.sheets if "order" in each
            ]
            if places:
                holders[np.concatenate(places)] += 1  # once, however often an id stands there
        return holders[:-1]


def _take_rows(export: Export, left_out: dict[str, int]) -> Columns:
    rows = export.rows
    export.forget_rows()
    if export.voided is not None:
        rows.columns["status"] = np.where(
            export.voided, np.int8(Status.VOID), rows.get("status", Status.SALE)
        )
    if export.replaced is not None:
        rows.drop(SUPERSEDED, export.replaced)
    for reason, count in rows.left_out.items():
        left_out[reason] += count
    return rows.columns

"""Reads all exports of a log into one set of rows, in which each purchase stands once."""

from collections import Counter
from collections.abc import Container, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.spill import Spill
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
from recsys_assets.ingest.overlaps.export import Export
from recsys_assets.ingest.overlaps.resolve import SUPERSEDED, Overlaps
from recsys_assets.ingest.rows import Pieces, Rows, spans
from recsys_assets.ingest.sheets.dates import NO_DAY, today
from recsys_assets.ingest.sheets.ids import EXCLUDED
from recsys_assets.ingest.sheets.sheet import Sheet, place_of
from recsys_assets.ingest.summary import Summary
from recsys_assets.ingest.systems.system import Status
from recsys_assets.settings import Settings

Superseded = dict[str, list[str]]  # by sheet: those that hold all it has to say, if any do


class LogReader:
    def __init__(self, sources: Sources, settings: Settings, spill: Spill) -> None:
        self.sources, self.settings, self.spill = sources, settings, spill
        self.moments = settle_dates(sources.logs + sources.orders, settings.date_order)
        self.statuses = StatusReader(sources.logs + sources.orders, settings)
        numbers = (place_of(each, sources.texts["user"]) for each in (EXCLUDED, *GUEST_NUMBERS))
        self.nobodies = [number for number in numbers if number >= 0]
        oldest_first = sorted(sources.orders, key=lambda sheet: self.days(sheet).max(initial=0))
        tables = {sheet: self._lines(sheet, range(sheet.rows)) for sheet in oldest_first}
        self.books = OrderBooks(tables, len(sources.texts["order"]))
        by_name = {sheet.name: sheet for sheet in sources.logs}
        self.tables = [[by_name[name] for name in table] for table in names.whole_tables(by_name)]

    def read(
        self, stored: Container[Sheet], facts: Facts, summary: Summary
    ) -> tuple[Pieces, Superseded]:
        """The rows of all sheets but the `stored` ones."""
        exports = list(map(self._export, self.tables))
        holders = self._order_holders(exports)
        facts.warn("files_usable", self.books.require_lines(holders > 0))
        if self.sources.orders or (holders > 1).any() or _spans_meet(exports):
            summary.needs_every_row()
        if stored:
            new = ([sheet for sheet in table if sheet not in stored] for table in self.tables)
            exports = [self._export(sheets) for sheets in new if sheets]
        overlaps = Overlaps(exports, holders > 1, today(self.settings), self.settings.overlap)
        winners = overlaps.resolve()
        losers = set(exports) - set(winners)
        left_out = Counter(
            {SUPERSEDED: sum(sheet.rows for export in losers for sheet in export.sheets)}
        )
        parts = [part for export in winners for part in _take_rows(export, left_out)]
        log = Pieces(parts, self.spill, left_out)
        self.statuses.refuse_unknown({sheet.name for export in losers for sheet in export.sheets})
        facts.latest_raw_day = max(int(export.days.max(initial=0)) for export in winners)

        if (holders > 1).any():
            complete_orders(log, across_files=True)
        log.drop("no date", lambda rows: rows["day"] == NO_DAY)
        summary.require(not log.left_out["no date"])  # they may go on from a stored file's last row
        summary.decide("columns", sorted(log.parts[0]))
        return log, {
            sheet.name: []
            if export.is_needed
            else [each.name for later in export.replaced_by for each in later.sheets]
            for export in losers
            for sheet in export.sheets
        }

    def _export(self, sheets: list[Sheet]) -> Export:
        days = np.unique(np.concatenate([self.days(sheet) for sheet in sheets]))
        return Export(sheets, days, partial(self._rows, sheets), self.nobodies)

    def days(self, sheet: Sheet) -> Array:
        days = np.empty(0, np.int32)
        if sheet in self.moments:
            days = self.moments[sheet].day
        if sheet.use != ORDERS.label and "day" in (book := self.books.beside(sheet)):
            days = np.append(days, book["day"][self.sources.places[sheet]["order"]])
        return days[days != NO_DAY]

    def _lines(self, sheet: Sheet, span: range) -> Rows:
        places, moments = self.sources.places[sheet], self.moments.get(sheet)
        return read_lines(sheet.piece(span), places, moments, self.statuses)

    def _rows(self, sheets: list[Sheet]) -> Pieces:
        def joined(piece: tuple[Sheet, range]) -> Rows:
            self.books.join(piece[0], rows := self._lines(*piece))
            return rows

        pieces = [(sheet, span) for sheet in sheets for span in spans(sheet.rows)]
        log = Pieces.read(joined, pieces, self.spill)
        complete_orders(log)  # first, since a row without an item may hold its order's customer
        log.drop("no item", lambda rows: ~has_product(rows))
        return log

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


def _spans_meet(exports: Sequence[Export]) -> bool:
    ends = sorted((export.days[0], export.days[-1]) for export in exports if len(export.days))
    return any(earlier[1] >= later[0] for earlier, later in pairwise(ends))


def _take_rows(export: Export, left_out: Counter[str]) -> list[Columns]:
    def settle(rows: Rows) -> None:
        own = slice(rows.start, rows.start + len(rows))
        if export.voided is not None:
            status = rows.get("status", Status.SALE)
            rows.columns["status"] = np.where(export.voided[own], np.int8(Status.VOID), status)
        if export.replaced is not None:
            rows.drop(SUPERSEDED, export.replaced[own])

    (pieces := export.pieces).each(settle)
    export.forget_rows()
    left_out += pieces.left_out
    return pieces.parts

"""Reads a sheet of supply's cells as the log's items, stores and days."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.ingest.dated.date_order import settle_dates
from recsys_assets.ingest.files.delimited import TOTAL
from recsys_assets.ingest.sheets.dates import NO_DAY, read_dates
from recsys_assets.ingest.sheets.numbers import read_numbers
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.settings import Settings

NOT_YET_KNOWN = ("tbc", "tbd", "unknown", "open", "ongoing", "?")
NOT_COUNTED = ("", "not stocked", "n/a", "na", "nan", "null", "none", "-")


@dataclass
class Cells:
    """One sheet's rows that name an item."""

    sheet: Sheet
    items: pa.Table  # those that have sold
    settings: Settings

    def __post_init__(self) -> None:
        sheet = self.sheet
        self.names = sheet.text(
            "full name" if "full name" in sheet else "name" if "name" in sheet else "item"
        )
        self.ids = sheet.text("item") if "item" in sheet else self.names
        self.keys = pc.if_else(pc.equal(self.ids, ""), self.names, self.ids)
        is_total = to_mask(pc.match_substring_regex(self.keys, f"({TOTAL})[^\\pL]*$"))
        is_header = to_mask(pc.is_in(self.keys, pa.array(sheet.header, pa.string())))
        self.item = self._match()
        is_extra = (is_total | is_header) & (self.item < 0)
        self.real = to_mask(pc.not_equal(self.keys, "")) & ~is_extra

    def numbers(self, slot: str, least: float = -np.inf, most: float = np.inf) -> Array:
        """NaN where there is none."""
        if slot not in self.sheet:
            return np.full(self.sheet.rows, np.nan, np.float32)
        numbers = read_numbers(self.sheet, slot, self.settings.decimal)
        unreadable = np.isnan(numbers) & ~self.sheet.flags(slot, NOT_COUNTED)
        self.sheet.refuse(slot, unreadable, "is not a number.", self.real)
        bounds = f"from {least:g} to {most:g}" if most < np.inf else f"of {least:g} or more"
        self.sheet.refuse(
            slot, (numbers < least) | (numbers > most), f"is not a number {bounds}.", self.real
        )
        return self.sheet.per_row(slot, numbers)

    def days(self, *slots: str) -> list[Array]:
        """NO_DAY where there is none. The columns share their order of day and month."""
        sheet = self.sheet
        texts = [
            pc.if_else(sheet.flags(s, (*sheet.header, *NOT_YET_KNOWN)), "", sheet.values[s])
            for s in slots
        ]
        offsets = np.cumsum([0, *map(len, texts)])
        columns = [
            Sheet(
                sheet.name,
                sheet.use,
                sheet.header,
                sheet.rows,
                sheet.first_row,
                columns={"date": sheet.columns[each]},
                values={"date": pa.concat_arrays(texts)},
                codes={"date": sheet.codes[each].astype(np.int64) + offset},
            )
            for each, offset in zip(slots, offsets, strict=False)
        ]
        read_dates(columns[0], self.settings.timezone)
        days = []
        for column in columns:
            column.readings = columns[0].readings
            day = settle_dates([column], self.settings.date_order)[column].day
            unreadable = (day == NO_DAY) & ~column.readings["no date"]
            column.refuse("date", unreadable, "is not a date. Write it like 2024-03-09.", self.real)
            days.append(column.per_row("date", day))
        return days

    def refuse(self, slot: str, rows: Array, problem: str) -> None:
        self.sheet.refuse(
            slot, np.ones(len(self.sheet.values[slot]), bool), problem, rows & self.real
        )

    def _match(self) -> Array:
        """Each row's item, or -1 if it has never sold."""
        ids = self.items["item_id"].combine_chunks()
        item = find(self.keys, ids)
        # Without SKUs on one side, a name is all that joins the two.
        names = pc.coalesce(self.items["item_name"].combine_chunks(), ids)
        by_name = find(self.names, names, exactly=True)
        idless = to_mask(pc.equal(self.ids, "")) | ("item" not in self.sheet)
        idless |= np.append(to_mask(pc.equal(ids, names)), False)[by_name]
        return np.where((item < 0) & idless, by_name, item)


def find(wanted: pa.Array, ids: pa.Array, exactly: bool = False) -> Array:
    """Each one's place among the ids, or -1. Letter case and leading zeros may differ, where that
    leaves one match and does not take it from another entry."""
    place = pc.index_in(wanted, ids).fill_null(-1).to_numpy()
    if exactly or (place >= 0).all():
        return place
    loose_wanted, loose_ids = (pc.utf8_ltrim(pc.utf8_lower(each), "'0") for each in (wanted, ids))
    first = pc.index_in(loose_ids, loose_ids).to_numpy()
    is_free = np.append(
        (np.bincount(first, minlength=len(ids)) == 1) & ~np.isin(np.arange(len(ids)), place), False
    )
    loose = pc.index_in(loose_wanted, loose_ids).fill_null(-1).to_numpy()
    return np.where((place < 0) & is_free[loose] & to_mask(pc.not_equal(wanted, "")), loose, place)

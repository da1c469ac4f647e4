"""Tells which sheets' rows are stored already, and whether the others only add later days."""

import numpy as np
import xxhash

from recsys_assets.ingest.dated.uniting import LogReader
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.summary import Summary

SHEET = "sheet "


def stored_sheets(reader: LogReader, summary: Summary) -> set[Sheet]:
    """Each must be as it was, and be read as it was: a new file has a say in its siblings' columns,
    order of day and month, and statuses."""
    sources, stored = reader.sources, set()
    for table in reader.tables:
        for sheet in table:
            if summary.was_decided(SHEET + sheet.name):
                stored.add(sheet)
            dates = [xxhash.xxh3_64_hexdigest(each.data) for each in reader.moments.get(sheet, ())]
            meanings = reader.statuses.all_meanings(sheet)
            summary.decide(
                SHEET + sheet.name, sheet.version, sheet.columns, dates, meanings, table[0].name
            )
    for role in ("user", "item", "store"):
        summary.number(role, sources.marks(role, sources.logs), sources.marks(role, stored))
    if summary.earlier:
        new = [sheet for sheet in sources.logs if sheet not in stored]
        summary.require(
            new and len(stored) == sum(n.startswith(SHEET) for n in summary.earlier.decisions)
        )
        old_days, new_days = (
            np.concatenate(list(map(reader.days, each))) for each in (stored, new)
        )
        summary.require(len(new_days) and new_days.min() > old_days.max())
        summary.require(not (sources.marks("order", stored) & sources.marks("order", new)).any())
    return stored

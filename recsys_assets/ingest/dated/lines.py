"""Reads one sheet into columns of numbers. Each is a look-up in the sheet's distinct texts."""

import numpy as np
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import kinds
from recsys_assets.ingest.columns.statuses import StatusReader
from recsys_assets.ingest.files.delimited import TOTAL
from recsys_assets.ingest.rows import Rows
from recsys_assets.ingest.sheets.dates import NO_DAY, Moments
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.systems.system import Status

PRODUCT_ROLES = ("item", "listing", "name")
NO_PARENT = ("", "0", "0.0", "null", "\\n", "nan", "na", "n/a", "none")
MOST_UNDATED, LEAST_UNDATED = 0.3, 3


def read_lines(
    sheet: Sheet, places: Columns, moments: Moments | None, reader: StatusReader
) -> Rows:
    """Of a log or a table of orders. `places` maps the sheet's own codes to the united ones."""
    lookups = {slot: (slot, place) for slot, place in places.items()}
    if moments:
        lookups["day"] = ("date", moments.day)
        if moments.second.any():
            lookups["second"] = ("date", moments.second)
        elif "time" in sheet.readings and sheet.readings["time"].any():
            lookups["second"] = ("time", sheet.readings["time"])
    if "quantity" in sheet:
        units = np.where(sheet.blanks("quantity"), np.float32(1), sheet.readings["quantity"])
        lookups["units"] = ("quantity", units)
    for role in ("price", "total"):
        if role in sheet:
            lookups[role] = (role, sheet.readings[role])
    columns = {name: sheet.per_row(*lookup) for name, lookup in lookups.items()}
    rows = Rows(columns)

    extra = _headers_and_totals(sheet, rows)
    real = (has_product(rows) if sheet.use != kinds.ORDERS.label else rows["order"] >= 0) & ~extra
    if moments:
        _check_dates(sheet, moments, real)
    if "units" in rows:
        sheet.refuse("quantity", np.isnan(lookups["units"][1]), "is not a quantity.", real)
    if (status := reader.statuses(sheet, real)) is not None:
        columns["status"] = status
    _net_units(sheet, rows)
    if "component" in sheet:
        columns["component"] = ~sheet.per_row("component", sheet.flags("component", NO_PARENT))
    rows.drop("repeated header, or total", extra)
    if "component" in sheet:
        rows.drop("part of another line", rows.columns.pop("component"))
    return rows


def has_product(rows: Rows) -> Array:
    marks = [rows[role] >= 0 for role in PRODUCT_ROLES if role in rows]
    return np.logical_or.reduce(marks) if marks else np.zeros(len(rows), bool)


def _headers_and_totals(sheet: Sheet, rows: Rows) -> Array:
    """Files that were joined repeat their header, and a report ends in a row without a date."""
    key = "date" if "date" in sheet else "order"
    extra = np.zeros(sheet.rows, bool)
    if (is_header := sheet.flags(key, [sheet.columns[key]])).any():
        extra |= sheet.per_row(key, is_header)
    if "day" in rows and (undated := np.flatnonzero(rows["day"] == NO_DAY)).size:
        for slot in ("date", "order", "user", "item", "name"):
            if slot in sheet:
                cells = sheet.values[slot].take(sheet.codes[slot][undated])
                # The whole cell, since "Total Greek Yoghurt" is a product.
                extra[undated] |= to_mask(pc.match_substring_regex(cells, f"({TOTAL})[^\\pL]*$"))
    return extra


def _check_dates(sheet: Sheet, moments: Moments, real: Array) -> None:
    unreadable = (moments.day == NO_DAY) & ~sheet.readings["no date"]
    sheet.refuse("date", unreadable, "is not a date. Write it like 2024-03-09.", real)
    if "order" not in sheet and (blank := sheet.blanks("date")).any():
        undated = np.count_nonzero(sheet.per_row("date", blank) & real)
        if undated >= max(LEAST_UNDATED, MOST_UNDATED * np.count_nonzero(real)):
            raise InputError(
                f"{sheet.name}: {undated:,} rows have nothing in '{sheet.columns['date']}', and no "
                "order id tells their date. Fill it in, or name the "
                "order's column in recsys.toml:\n"
                '  columns.order = "..."'
            )


def _net_units(sheet: Sheet, rows: Rows) -> None:
    """However a file writes a return, it becomes a negative quantity or a void status."""
    columns, is_returns = rows.columns, sheet.use == kinds.RETURNS.label
    if "total" in columns:
        units = np.where(rows.get("units", 1) == 0, np.nan, rows.get("units", 1))
        columns.setdefault("price", np.abs(columns.pop("total") / units).astype(np.float32))
    taken = [
        sheet.per_row(s, np.abs(np.nan_to_num(sheet.readings[s]))) for s in sheet.slots("returned")
    ]
    takes_back = rows.get("status", Status.SALE) == Status.RETURN if "status" in rows else False
    if not (taken or is_returns or np.any(takes_back)):
        return
    units = rows.get("units", 1).astype(np.float32)
    if is_returns and (taken or not (sheet.readings.get("quantity", units) < 0).any()):
        units = -np.sum(taken, axis=0) if taken else -units
    elif taken:
        left = units - np.sum(taken, axis=0)
        is_undone = (left == 0) & (units > 0)
        columns["status"] = np.where(
            is_undone, np.int8(Status.VOID), rows.get("status", Status.SALE)
        )
        units = np.where(is_undone, units, left)
    columns["units"] = np.where(takes_back, -np.abs(units), units)

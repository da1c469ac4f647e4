"""Reads a dated log's sheets into one set of columns, with the ids of all files united."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.threads import thread_map
from recsys_assets.ingest.dated.dates import NO_DAY, read_times
from recsys_assets.ingest.dated.snapshots import SUPERSEDED, Export
from recsys_assets.ingest.files import roles, shopify
from recsys_assets.ingest.files.sheet import Sheet
from recsys_assets.ingest.log import Rows
from recsys_assets.ingest.numbers import read_numbers
from recsys_assets.settings import Settings

PAID, UNSTATED, VOID = 0, 1, 2
# What a column holds for a file that lacks it; -1 for the coded ones.
DEFAULTS = {"second": 0, "units": 1, "price": np.nan, "status": PAID}


def read_lines(
    export: Export, places: dict[str, Array], settings: Settings, left_out: dict[str, int]
) -> Columns:
    """`places` maps the sheet's own codes to the united ones."""
    sheet, moments = export.sheet, export.moments
    # Each column of the result is a look-up in the distinct texts of one of the sheet's.
    lookups = {role: (role, place) for role, place in places.items()} | {
        "day": ("date", moments.day)
    }
    if moments.second.any():
        lookups["second"] = ("date", moments.second)
    elif "time" in sheet.values:
        lookups["second"] = ("time", read_times(sheet))
    if "quantity" in sheet.values:
        units = read_numbers(sheet, "quantity", settings.decimal)
        lookups["units"] = (
            "quantity",
            np.where(sheet.flags("quantity", [""]), np.float32(1), units),
        )
    if "price" in sheet.values:
        lookups["price"] = ("price", read_numbers(sheet, "price", settings.decimal))
    looked_up = thread_map(lambda each: sheet.per_row(*each), lookups.values())
    columns = dict(zip(lookups, looked_up, strict=True))

    has_item = np.any([columns[role] >= 0 for role in ("item", "name") if role in columns], axis=0)
    header = _marked(sheet, "date", [sheet.columns["date"]])
    real = has_item & ~header
    unreadable = (moments.day == NO_DAY) & ~sheet.flags("date", ["", "null", "nat", "n/a", "\\n"])
    sheet.refuse("date", unreadable, "is not a date. Write it like 2024-03-09.", real)
    if "units" in lookups:
        sheet.refuse("quantity", np.isnan(lookups["units"][1]), "is not a quantity.", real)
    if sheet.values.keys() & {"status", "cancelled"}:
        columns["status"] = _status(sheet, settings)

    reasons = {
        SUPERSEDED: export.superseded,
        "repeated header": header,
        "no item": ~has_item,
        "no date": columns["day"] == NO_DAY,
        "fee or ignored item": _fees(sheet, settings),
    }
    marks = {reason: marked for reason, marked in reasons.items() if np.any(marked)}
    rows = Rows(columns | marks, left_out)
    for reason in marks:
        rows.drop(reason, rows.columns.pop(reason))
    return rows.columns


def concatenate(parts: Sequence[Columns]) -> Columns:
    """Empties the parts as it goes, so that the log is never held twice."""
    sizes = [len(next(iter(part.values()))) for part in parts]
    kinds = {name: column.dtype for part in parts for name, column in part.items()}
    united = {}
    for name, kind in kinds.items():
        pieces = [
            part.pop(name) if name in part else np.full(size, DEFAULTS.get(name, -1), kind)
            for part, size in zip(parts, sizes, strict=True)
        ]
        united[name] = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    return united


def _marked(sheet: Sheet, role: str, texts: Sequence[str]) -> Array:
    if role in sheet.values and texts and (flags := sheet.flags(role, texts)).any():
        return sheet.per_row(role, flags)
    return np.zeros(sheet.rows, bool)


def _fees(sheet: Sheet, settings: Settings) -> Array:
    known, ignored = roles.EXPORT_FEES.get(sheet.export, ()), settings.ignore_items
    fees = _marked(sheet, "item", known + ignored) | _marked(sheet, "name", ignored)
    if sheet.export == roles.SHOPIFY and "name" in sheet.values:
        fees |= sheet.per_row("name", shopify.fee_names(sheet))
    return fees


def unmatched_notes(sheets: Sequence[Sheet], settings: Settings) -> list[str]:
    columns = [(sheet, role) for sheet in sheets for role in sheet.values.keys() & {"item", "name"}]
    return [
        f"ignore_items has '{entry}', which is no item's id or whole name."
        for entry in settings.ignore_items
        if not any(sheet.flags(role, [entry]).any() for sheet, role in columns)
    ]


def _status(sheet: Sheet, settings: Settings) -> Array:
    status = np.full(sheet.rows, UNSTATED, np.int8)
    if "status" in sheet.values:
        void = [prefix + word for word in settings.void_statuses for prefix in ("", "wc-")]
        status[~_marked(sheet, "status", [""])] = PAID
        status[_marked(sheet, "status", void)] = VOID
    if "cancelled" in sheet.values:
        yes = pc.match_substring_regex(sheet.values["cancelled"], r"[1-9]|(?i)^(true|yes|y|x)$")
        status[sheet.per_row("cancelled", to_mask(yes))] = VOID
    return status


def natural_rank(ids: pa.Array) -> Array:
    """Ranks sorted ids so that order 9 comes before order 10. A last entry keeps -1 at -1."""
    rank = np.full(len(ids) + 1, -1, np.int32)
    rank[np.argsort(pc.binary_length(ids).to_numpy(), kind="stable")] = np.arange(len(ids))
    return rank

"""Stockouts and promotions: an item, perhaps a store, and a first and a last day."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_assets.compute.kernel import Array
from recsys_assets.errors import examples
from recsys_assets.facts import Facts
from recsys_assets.ingest.sheets.dates import NO_DAY
from recsys_assets.ingest.supply.cells import Cells, find
from recsys_assets.ingest.supply.levels import NEW_STORE
from recsys_assets.storage.table import Table

OPEN_END = 10 * 365  # days after the last


def read_spans(
    table: Table,
    files: Sequence[Cells],
    facts: Facts,
    stores: Sequence[str],
    notes: list[str],
) -> pa.Table:
    """`stores` are those that only the stock file has."""
    frames = []
    for cells in files:
        start, end = cells.days("start_date", "end_date")
        cells.refuse("start_date", start == NO_DAY, "is no first day. Fill it in.")
        end = np.where(end == NO_DAY, np.maximum(facts.last_day + OPEN_END, start), end)
        cells.refuse("end_date", end < start, "is before the start. Mend or remove that line.")
        item, store = cells.item, _stores(cells, facts, stores)
        rows: dict[str, Any] = {"item": item, "store": store, "start_day": start, "end_day": end}
        if "kind" in table.columns:
            kind = (
                cells.sheet.text("kind").to_pandas().str.casefold() if "kind" in cells.sheet else ""
            )
            rows |= {"kind": kind, "discount": _discounts(cells)}
        frames.append(pd.DataFrame(rows)[cells.real & (item >= 0) & (store >= -1)])
        if len(unknown := cells.keys.filter(cells.real & (item < 0)).unique()):
            notes.append(
                f"{cells.sheet.name} has {len(unknown):,} item(s) that never "
                f"sold: {examples(unknown.to_pylist())}."
            )
    if not frames:
        return table.empty()
    spans = pd.concat(frames)
    if "kind" in spans:
        spans["kind"] = pd.factorize(spans["kind"], sort=True)[0]
    return pa.Table.from_pandas(spans.sort_values(list(spans)), preserve_index=False)


def _stores(cells: Cells, facts: Facts, others: Sequence[str]) -> Array:
    """-1 for all stores, and -2 for one that has sold nothing."""
    sheet = cells.sheet
    if "store" not in sheet or not sheet.distinct("store"):
        return np.full(sheet.rows, -1)
    if not facts.stores:
        if sheet.distinct("store") > 1:
            sheet.refuse(
                "store",
                ~sheet.blanks("store"),
                "is one of several stores, but the log names none. Keep the rows that hold "
                "for the whole shop, without that column.",
            )
        return np.full(sheet.rows, -1)
    store = find(sheet.values["store"], pa.array([*facts.stores, *others]))
    sheet.refuse(
        "store",
        (store < 0) & ~sheet.blanks("store"),
        f"is no store. The log has {examples(facts.stores)}.",
        cells.real,
    )
    return sheet.per_row("store", np.where(store < len(facts.stores), store, NEW_STORE))


def _discounts(cells: Cells) -> Array:
    """As shares. A file that has 20 or 20% counts in percent, and one that has only 0.2 does
    not."""
    numbers = np.abs(np.nan_to_num(cells.numbers("discount", -100, 100)))
    if "discount" not in cells.sheet:
        return numbers
    has_sign = cells.sheet.text("discount").to_pandas().str.contains("%").to_numpy()
    return np.where(
        has_sign | (numbers[~has_sign & cells.real].max(initial=0) > 1), numbers / 100, numbers
    )

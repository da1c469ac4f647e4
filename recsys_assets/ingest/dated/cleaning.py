"""Leaves out the rows of a dated log that are no purchases."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, kernel
from recsys_assets.facts import to_date
from recsys_assets.ingest.dated.lines import UNSTATED, VOID
from recsys_assets.ingest.dated.snapshots import Export
from recsys_assets.ingest.log import Rows

LONE_GAP_DAYS = 120
LONE_USERS = 3


def drop_misdated(rows: Rows, exports: Sequence[Export], today: int) -> list[str]:
    """One mistyped year would make an empty week the last one. Returns warnings."""
    warnings = []

    def drop(reason: str, marked: Array) -> None:
        if marked.any():
            place = _place_of(rows["day"][marked].min(), exports)
            warnings.append(f"Left out {marked.sum():,} row(s) {reason}, the first at {place}.")
            rows.drop(reason, marked)

    drop("dated after today", rows["day"] > today)
    days = np.unique(np.concatenate([export.days for export in exports]))
    days = days[days <= rows["day"].max(initial=0)]
    gaps = np.diff(days)
    for at in np.flatnonzero(gaps >= LONE_GAP_DAYS)[::-1]:
        late = rows["day"] > days[at]
        few = 10 * late.sum() <= max(len(rows), 10) and len(set(rows["user"][late])) <= LONE_USERS
        if not (few and at and gaps[at] > 10 * np.median(gaps[:at])):
            break
        drop("dated long after all others", late)
    return warnings


def _place_of(day: int, exports: Sequence[Export]) -> str:
    export = next(export for export in exports if day in export.days)
    line = export.sheet.first_row + export.rows_on(np.array([day]))[0]
    return f"{export.sheet.name}, line {line} ({to_date(day)})"


def _by_order(rows: Rows, name: str) -> pd.api.typing.SeriesGroupBy:
    keys = [rows[key] for key in ("user", "day", "order") if key in rows]
    return pd.Series(rows[name]).groupby(keys, sort=False)


def drop_void_and_returned(rows: Rows) -> None:
    """Returns go first: a credit line may carry the void status, or belong to a void order."""
    if "status" in rows:
        rows.columns["status"] = _is_void(rows)
    if "units" in rows:
        _apply_returns(rows)
    if "status" in rows:
        rows.drop("refunded, cancelled or failed", rows.columns.pop("status"))


def _is_void(rows: Rows) -> Array:
    """Shopify states an order's status on its first row only, which may be in another file."""
    void = rows["status"] == VOID
    if void.any() and "order" in rows:
        in_void_order = _by_order(rows, "status").transform("max").to_numpy() == VOID
        void |= (rows["status"] == UNSTATED) & (rows["order"] >= 0) & in_void_order
    return void


def give_orders_one_time(rows: Rows) -> None:
    """A till may stamp each line, and an order's lines must stay together when sorted by time."""
    if "second" in rows:
        rows.columns["second"] = _by_order(rows, "second").transform("min").to_numpy()


def _apply_returns(rows: Rows) -> None:
    """A negative quantity cancels that user's latest earlier units of the item."""
    rows.drop("quantity of 0", rows["units"] == 0)
    if not (returns := rows["units"] < 0).any():
        return
    pair = rows["user"].astype(np.int64) << 32 | rows["item"]
    at = np.flatnonzero(pd.Index(pair).isin(pair[returns]))
    # Within a day, returns come last; the other keys make the files' row order irrelevant.
    ties = [rows[name][at] for name in ("units", "order", "second") if name in rows]
    at = at[np.lexsort((*ties, returns[at], rows["day"][at], pair[at]))]
    rows["units"][at] = _cancel(rows["units"][at], segments.run_starts(pair[at]))
    rows.drop("return", returns)
    rows.drop("cancelled by a return", rows["units"] <= 0)


@kernel
def _cancel(units: Array, starts: Array) -> Array:
    for pair in range(len(starts) - 1):
        owed = 0.0
        for row in range(starts[pair + 1] - 1, starts[pair] - 1, -1):
            if units[row] < 0:
                owed -= units[row]
            else:
                left = units[row] - owed
                owed = max(-left, 0.0)
                units[row] = left if left > 1e-6 * units[row] else 0.0
    return units

"""Leaves out the rows of a dated log that are no purchases."""

import numpy as np
import pandas as pd

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, kernel
from recsys_assets.ingest.log import Rows
from recsys_assets.ingest.systems.system import Status


def drop_void_and_returned(rows: Rows) -> None:
    """Returns go before voids: a credit line may carry the void status, or belong to a void
    order."""
    if "status" in rows:
        rows.drop("unpaid, failed or no purchase at all", rows["status"] == Status.NO_SALE)
    if "units" in rows:
        _apply_returns(rows)
    if "status" in rows:
        rows.drop("refunded or cancelled", rows.columns.pop("status") == Status.VOID)


def give_orders_one_time(rows: Rows) -> None:
    """A till may stamp each line, and an order's lines must stay together when sorted by time."""
    if "second" in rows:
        keys = [rows[key] for key in ("user", "day", "order") if key in rows]
        by_order = pd.Series(rows["second"]).groupby(keys, sort=False)
        rows.columns["second"] = by_order.transform("min").to_numpy()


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

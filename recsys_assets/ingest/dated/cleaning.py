"""Leaves out the rows of a dated log that are no purchases."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, kernel
from recsys_assets.ingest.rows import Pieces, Rows, occurs
from recsys_assets.ingest.summary import Summary
from recsys_assets.ingest.systems.system import Status


def drop_void_and_returned(log: Pieces, users: int, items: int, summary: Summary) -> None:
    """Returns go before voids: a credit line may carry the void status, or belong to a void
    order."""
    if "status" in log:
        log.drop(
            "unpaid, failed or no purchase at all", lambda rows: rows["status"] == Status.NO_SALE
        )
    if "units" in log:
        log.drop("quantity of 0", lambda rows: rows["units"] == 0)
        if len(returns := log.where(lambda rows: rows["units"] < 0)):
            summary.require(False)  # they may take back stored rows
            _apply_returns(log, occurs(returns["user"], users), occurs(returns["item"], items))
    if "status" in log:
        log.drop("refunded or cancelled", lambda rows: rows["status"] == Status.VOID)
        log.remove("status")


def _apply_returns(log: Pieces, returning: Array, returned: Array) -> None:
    """A negative quantity cancels that user's latest earlier units of the item."""
    returning = np.append(returning, True)  # guests

    def item_if_concerned(rows: Rows) -> Array:
        return np.where(returning[rows["user"]] & returned[rows["item"]], rows["item"], -1)

    def cancel(rows: Rows) -> None:
        pair = rows["user"].astype(np.int64) << 32 | rows["item"]
        # Within a day, returns come last; the other keys make the files' row order irrelevant.
        ties = [rows[name] for name in ("units", "order", "second") if name in rows]
        at = np.lexsort((*ties, rows["units"] < 0, rows["day"], pair))
        rows["units"][at] = _cancel(rows["units"][at], segments.run_starts(pair[at]))

    log.in_groups(item_if_concerned, cancel, ("user", "item", "day", "units", "order", "second"))
    log.drop("return", lambda rows: rows["units"] < 0)
    log.drop("cancelled by a return", lambda rows: rows["units"] == 0)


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

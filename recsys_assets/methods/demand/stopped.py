"""Steady sellers that suddenly sell nothing: perhaps they are out of stock."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.demand.history import History
from recsys_assets.methods.purchases.sales_history import SalesHistory

LEAST_DAYS, MOST_DAYS = 3, 91  # of silence; after that, an item counts as gone
LEAST_DUE = 5


def stopped_selling(history: History) -> tuple[Array, Array]:
    """Marks the series that sold in four weeks running up to their last sale, and have been silent
    since for so long that five purchases were due. Also returns the day of each one's last sale."""
    silent, calendar = history.age[history.starts[1:] - 1], history.calendar
    quiet = np.flatnonzero((silent >= LEAST_DAYS) & (silent <= MOST_DAYS))
    rows, starts = segments.expand(history.starts, quiet)
    own = rows_of({name: history.sales[name] for name in ("day", "purchases")}, rows)
    sales = SalesHistory(own | {"item": segments.owners(starts)}, len(quiet))
    weekly = sales.weekly("purchases", own["day"][starts[1:] - 1], 5)
    last_sale, stopped = calendar.last_day - silent, np.zeros(len(history), bool)
    due = np.median(weekly, axis=0) * calendar.weeks(last_sale[quiet], calendar.last_day)
    stopped[quiet] = (weekly[:4] > 0).all(axis=0) & (due >= LEAST_DUE)
    return stopped, last_sale

"""One large order says little about the weeks to come. A rush of many buyers does."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns

LEAST_DAYS, MANY_DAYS = 4, 12  # with a sale
FAR_ABOVE, LEAST_EXCESS = 5, 20


def bulk_orders(sales: Columns, starts: Array) -> tuple[Array, Array]:
    """The rows in which few orders took far more than ever sells, and a usual day's units.

    The measure is the item's second largest day, or its third if it has many: large orders that
    keep coming are its demand.
    """
    units, days = sales["units"].astype(float), np.diff(starts)
    series, top = segments.owners(starts), np.flatnonzero(segments.largest(units, starts, 3))
    top = top[np.lexsort((-units[top], series[top]))]
    place = segments.positions(segments.run_starts(series[top]))
    measure = np.full(len(days), np.inf)
    chosen = top[place == np.where(days >= MANY_DAYS, 2, 1)[series[top]]]
    measure[series[chosen]] = units[chosen]
    measure[days < LEAST_DAYS] = np.inf
    large = top[units[top] > np.maximum(FAR_ABOVE * measure, measure + LEAST_EXCESS)[series[top]]]
    usual_orders = segments.total(sales["orders"], starts) / np.maximum(days, 1)
    bulk = large[sales["orders"][large] <= 2 * usual_orders[series[large]] + 2]
    rows, own_starts = segments.expand(starts, series[bulk])
    return bulk, segments.median(units[rows], own_starts)

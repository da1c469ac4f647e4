"""The shop's latest orders, guests' included, as sets of items."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.facts import GUEST
from recsys_assets.storage.lazy import LazyTable

MOST_LINES, MOST_DAYS = 3_000_000, 730
MOST_PER_ORDER = 200  # or a wholesale order would cost its size squared


def latest_orders(purchases: LazyTable, daily_sales: Columns, last_day: int) -> Columns:
    """A row for each order and item, with its user, its day and its order's size."""
    by_age = np.bincount(last_day - daily_sales["day"], daily_sales["purchases"])
    days = np.clip(np.searchsorted(np.cumsum(by_age), MOST_LINES), 1, MOST_DAYS)
    shards = (each.read("user", "order_number", "item", "day") for each in purchases.shards())
    recent = (rows.filter(pc.field("day") >= last_day - days) for rows in shards)
    return order_lines(arrays(pa.concat_tables(recent)))


def order_lines(purchases: Columns) -> Columns:
    starts = segments.run_starts(purchases["user"], purchases["order_number"])
    kept = segments.positions(starts) < MOST_PER_ORDER
    of_guest = purchases["user"][starts[:-1]] == GUEST
    if segments.is_first(purchases["day"][starts[:-1]][of_guest]).all():
        kept &= purchases["user"] != GUEST  # without order ids, a day's guests look like one order
    lines = {name: purchases[name] for name in ("user", "item", "day")}
    lines = rows_of(lines | {"order": segments.owners(starts)}, kept)
    lines = rows_of(lines, segments.order_by(lines["order"], lines["item"]))
    lines = rows_of(lines, segments.is_first(lines["order"], lines["item"]))
    return lines | {"size": np.bincount(lines["order"])[lines["order"]].astype(np.float32)}


def by_order(lines: Columns, items: int, values: Array | float = 1) -> csr_array:
    """Orders by items."""
    shape = (int(lines["order"].max(initial=0)) + 1, items)
    return sparse.matrix(lines["order"], lines["item"], values, shape)

"""Sales per item and day, which the ranker, the forecast and the backtests start from."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.device import Device
from recsys_assets.compute.segments import rows_of
from recsys_assets.compute.sums import add_up
from recsys_assets.compute.workers import Workers
from recsys_assets.steps.step import step
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.table import Table

DAILY_SALES = Table(
    "daily_sales",
    "One item's sales on one day.",
    ("item", "day"),
    ("purchases", "orders", "units", "priced", "price_sum"),
)


@step(DAILY_SALES, needs_dates=True)
def daily_sales(purchases: LazyTable, *, device: Device, workers: Workers) -> pa.Table:
    """Sales per item and day, guests included."""
    return add_up(workers.map(_sales_by_day, purchases.shards()), ["item", "day"], device)


def _sales_by_day(shard: LazyTable) -> pa.Table:
    purchases = shard.arrays("user", "order_number", "item", "day", "units", "price")
    lines = rows_of(purchases, segments.order_by(purchases["item"], purchases["day"]))
    starts = segments.run_starts(lines["item"], lines["day"])
    opens_order = segments.is_first(*(lines[key] for key in ("item", "user", "order_number")))
    priced = lines["price"] > 0
    values = {"units": lines["units"], "price_sum": np.where(priced, lines["price"], 0)}
    # Summed in double precision and stored in single, so that the order of addition hardly shows.
    sums = {name: np.add.reduceat(v, starts[:-1], dtype=float) for name, v in values.items()}
    return pa.table(
        {
            "item": lines["item"][starts[:-1]],
            "day": lines["day"][starts[:-1]],
            "purchases": np.diff(starts).astype(np.int32),
            "orders": segments.total(opens_order, starts).astype(np.int32),
            "priced": segments.total(priced, starts).astype(np.int32),
            **sums,
        }
    )

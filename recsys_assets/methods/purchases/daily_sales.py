"""Sales per item and day, which the ranker and the backtests start from."""

from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sums import add_up
from recsys_assets.compute.threads import thread_map
from recsys_assets.compute.workers import Workers
from recsys_assets.steps.step import step
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.table import Table

SUMS = ("purchases", "units", "priced", "price_sum")
DAILY_SALES = Table("daily_sales", "One item's sales on one day.", ("item", "day"), SUMS)


@step(DAILY_SALES, needs_dates=True)
def daily_sales(purchases: LazyTable, *, device: Device, workers: Workers) -> pa.Table:
    """Sales per item and day, guests included."""
    return sales_by(DAILY_SALES, purchases, device, workers)


def sales_by(table: Table, purchases: LazyTable, device: Device, workers: Workers) -> pa.Table:
    count = partial(_shard_sales, table.key, "orders" in table.columns)
    parts = filter(len, workers.stream(count, purchases.shards()))
    first = list(islice(parts, 2))  # a log without customers is all in one shard
    return first[0] if len(first) == 1 else add_up(chain(first, parts), table.key, device)


def _shard_sales(key: tuple[str, ...], counts_orders: bool, shard: LazyTable) -> pa.Table:
    of_order = ("user", "order_number") * counts_orders
    purchases = shard.arrays(*key, *of_order, "units", "price")
    order = segments.order_by(*(purchases[name] for name in key))
    in_order = thread_map(partial(segments.look_up, codes=order), purchases.values())
    lines = dict(zip(purchases, in_order, strict=True))
    starts = segments.run_starts(*(lines[name] for name in key))
    priced = lines["price"] > 0
    values = {
        "units": lines["units"],
        "priced": priced,
        "price_sum": np.where(priced, lines["price"], 0),
    }
    if counts_orders:
        values["orders"] = segments.is_first(*(lines[name] for name in (*key, *of_order)))

    def total(each: Array) -> Array:
        """In double precision, though stored in single, so that the order of addition hardly
        shows."""
        return np.add.reduceat(each, starts[:-1], dtype=np.int32 if each.dtype == bool else float)

    sums = dict(zip(values, thread_map(total, values.values()), strict=True))
    keys = {name: lines[name][starts[:-1]] for name in key}
    return pa.table({**keys, "purchases": np.diff(starts).astype(np.int32), **sums})

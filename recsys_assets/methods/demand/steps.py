"""The steps of the goal `demand`."""

import math
from typing import Annotated

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.compute.workers import Workers
from recsys_assets.facts import Facts
from recsys_assets.methods.demand import tables as t
from recsys_assets.methods.purchases.daily_sales import sales_by
from recsys_assets.steps.parameters import WITHOUT_DATES, Only
from recsys_assets.steps.step import step
from recsys_assets.storage.lazy import LazyTable


@step(t.STORE_SALES, needs_dates=True)
def store_sales(purchases: LazyTable, *, device: Device, workers: Workers) -> pa.Table:
    """Sales per item, store and day, guests included."""
    return sales_by(t.STORE_SALES, purchases, device, workers)


@step(t.DEMAND, t.WEEKLY_DEMAND, t.COMING_DAYS)
def demand(
    store_sales: Columns,
    stockouts: Columns,
    promotions: Columns,
    stock_levels: Annotated[Columns, Only("item", "store", "on_hand", "lead_time_days")],
    items: Annotated[pa.Table, Only("category")],
    facts: Facts,
    reorder_predictions: Annotated[LazyTable, WITHOUT_DATES],
    purchases: Annotated[LazyTable, WITHOUT_DATES],
    orders: Annotated[LazyTable, WITHOUT_DATES],
    *,
    horizon_days: int,
    review_days: int,
    seed: int,
    device: Device,
) -> tuple[Columns | pa.Table, ...]:
    """Expected units per item over the horizon, and per store by week, as far ahead as an order
    reaches. Without dates, the reorders in the next orders."""
    if not facts.has_dates:
        return (
            _reorders(reorder_predictions, purchases, orders, facts),
            t.WEEKLY_DEMAND.empty(),
            t.COMING_DAYS.empty(),
        )
    from recsys_assets.methods.demand.forecast import Shop, forecast  # imports XGBoost

    shop = Shop(store_sales, codes_of(items["category"]), stockouts, promotions, facts)
    sold_out = rows_of(stock_levels, stock_levels["on_hand"] <= 0)
    days = (stock_levels["lead_time_days"] + review_days).max(initial=horizon_days)
    by_item, outlook = forecast(shop, sold_out, horizon_days, math.ceil(days / 7), seed, device)
    return by_item, *outlook.to_tables()


def _reorders(
    predictions: LazyTable, purchases: LazyTable, orders: LazyTable, facts: Facts
) -> Columns:
    from recsys_assets.methods.demand.spread import likely_range  # imports SciPy

    expected = np.zeros(facts.items)
    for shard in predictions.shards():
        chances = shard.arrays()
        expected += np.bincount(chances["item"], chances["probability"], facts.items)
    low, high = likely_range(expected, expected)
    shards = zip(purchases.shards(), orders.shards(), strict=True)
    return {
        "item": np.arange(facts.items),
        "expected_units": expected,
        "low_units": low,
        "high_units": high,
        "recent_units": np.sum([_in_last_orders(*shard, facts) for shard in shards], axis=0),
        "stopped_selling": np.zeros(facts.items, bool),
        "method": np.full(facts.items, "sum of reorder probabilities"),
    }


def _in_last_orders(purchases: LazyTable, orders: LazyTable, facts: Facts) -> Array:
    """Each item's purchases in the orders just before those to predict."""
    rows = orders.arrays("user", "order_number", "is_target")
    latest = np.zeros(facts.users, np.int32)
    latest[rows["user"][rows["is_target"]]] = rows["order_number"][rows["is_target"]] - 1
    lines = purchases.arrays("user", "order_number", "item")
    in_last = lines["order_number"] == latest[lines["user"]]
    return np.bincount(lines["item"][in_last], minlength=facts.items)

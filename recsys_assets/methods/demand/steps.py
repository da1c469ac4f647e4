"""The table and the step of the goal `demand`."""

from typing import Annotated

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.facts import Facts
from recsys_assets.steps.parameters import WITHOUT_DATES, Only
from recsys_assets.steps.step import step
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.table import Table

DEMAND = Table(
    "demand",
    "One item's forecast.",
    ("item",),
    ("expected_units", "low_units", "high_units", "recent_units", "stopped_selling", "method"),
)


@step(DEMAND)
def demand(
    daily_sales: Columns,
    items: Annotated[pa.Table, Only("category")],
    facts: Facts,
    reorder_predictions: Annotated[LazyTable, WITHOUT_DATES],
    purchases: Annotated[LazyTable, WITHOUT_DATES],
    orders: Annotated[LazyTable, WITHOUT_DATES],
    *,
    horizon_days: int,
    seed: int,
    device: Device,
) -> Columns:
    """Expected units per item over the horizon; without dates, reorders in the next orders."""
    from recsys_assets.methods.demand.forecast import forecast, likely_range  # imports XGBoost

    item = np.arange(facts.items)
    if facts.has_dates:
        category = codes_of(items["category"])
        return {"item": item, **forecast(daily_sales, category, facts, horizon_days, seed, device)}
    expected = np.zeros(facts.items)
    for shard in reorder_predictions.shards():
        chances = shard.arrays()
        expected += np.bincount(chances["item"], chances["probability"], facts.items)
    low, high = likely_range(expected, 1)
    shards = zip(purchases.shards(), orders.shards(), strict=True)
    return {
        "item": item,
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

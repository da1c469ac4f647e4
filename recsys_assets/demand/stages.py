"""The stage of the goal `demand`."""

import numpy as np

from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.kernel import Columns
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.stage import stage
from recsys_assets.purchases.sales_history import SalesHistory
from recsys_assets.storage.tables import (
    DAILY_SALES,
    DEMAND,
    ITEMS,
    ORDERS,
    PURCHASES,
    REORDER_PREDICTIONS,
)


@stage(
    DEMAND,
    reads=[DAILY_SALES, ITEMS],
    undated_reads=[REORDER_PREDICTIONS, PURCHASES, ORDERS],
    settings=["horizon_days", "seed"],
)
def demand(ctx: Context) -> None:
    """Expected units per item over the horizon; without dates, reorders in the next orders."""
    rows = _from_sales(ctx) if ctx.facts.has_dates else _from_reorders(ctx)
    ctx.write(DEMAND, {"item": np.arange(ctx.facts.items), **rows})


def _from_sales(ctx: Context) -> Columns:
    from recsys_assets.demand.forecast import forecast

    sales = SalesHistory(ctx.arrays(DAILY_SALES), ctx.facts.items)
    category = codes_of(ctx.read(ITEMS, ["category"])["category"])
    return forecast(
        sales, category, ctx.facts, ctx.settings.horizon_days, ctx.settings.seed, ctx.device
    )


def _from_reorders(ctx: Context) -> Columns:
    from recsys_assets.demand.forecast import likely_range

    items = ctx.facts.items
    expected, recent = np.zeros((2, items))
    for shard in ctx.shards():
        chances = shard.arrays(REORDER_PREDICTIONS)
        expected += np.bincount(chances["item"], chances["probability"], items)
        orders = shard.arrays(ORDERS, ["user", "order_number", "is_target"])
        lines = shard.arrays(PURCHASES, ["user", "order_number", "item"])
        latest = np.zeros(ctx.facts.users, np.int32)
        latest[orders["user"][orders["is_target"]]] = (
            orders["order_number"][orders["is_target"]] - 1
        )
        recent += np.bincount(
            lines["item"][lines["order_number"] == latest[lines["user"]]], minlength=items
        )
    low, high = likely_range(expected, 1)
    return {
        "expected_units": expected,
        "low_units": low,
        "high_units": high,
        "recent_units": recent,
        "stopped_selling": np.zeros(items, bool),
        "method": np.full(items, "sum of reorder probabilities"),
    }

"""The table and the step of the goal `stock`."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.sampling import hash_rows, hash_text
from recsys_assets.compute.segments import only, ratio
from recsys_assets.methods.demand.outlook import Outlook
from recsys_assets.methods.stock.cover import days_until_out
from recsys_assets.methods.stock.policy import Position, in_packs, needs
from recsys_assets.steps.step import step
from recsys_assets.storage.columns import FLOAT, TEXT, Column
from recsys_assets.storage.table import Table

ORDER_PLAN = Table(
    "order_plan",
    "What to order of one item for one store.",
    ("stock_row",),
    ("expected_units",),
    own_columns={
        "order_units": Column(FLOAT, "Units to order now; NaN without a count of the stock."),
        "incoming_units": Column(FLOAT, "Units on their way."),
        "runs_out_day": Column(
            FLOAT, "When it is expected to run out without this order; NaN if not within two years."
        ),
        "stockout_chance": Column(FLOAT, "That it runs out before this order arrives."),
        "weeks_of_cover": Column(FLOAT, "Units on hand and incoming, over the weekly demand."),
        "status": Column(TEXT, "The row in a word or two."),
    },
)
DEAD_UNITS = 0.05  # a week
OVERSTOCK_WEEKS = 13  # beyond the following delivery


def orders_whole_packs(plan: pa.Table, stock_levels: pa.Table) -> str | None:
    """Each order is nothing, or whole packs of at least the minimum."""
    units, levels = (
        plan["order_units"].to_numpy(),
        arrays(stock_levels.select(["pack_size", "min_order"])),
    )
    packs = units / levels["pack_size"][: len(units)]
    is_right = np.isclose(packs, packs.round()) & (
        units * 1.0001 >= levels["min_order"][: len(units)]
    )
    return (
        None if (is_right | (units == 0) | np.isnan(units)).all() else "an order is no whole packs"
    )


@step(ORDER_PLAN, checks=[orders_whole_packs], needs_dates=True)
def order_plan(
    stock_levels: pa.Table,
    incoming: Columns,
    weekly_demand: Columns,
    coming_days: Columns,
    unavailable: Columns,
    *,
    review_days: int,
    service_level: float,
    seed: int,
) -> Columns | pa.Table:
    """The units to order now of each item and store, and what explains them."""
    if not len(stock_levels):
        return ORDER_PLAN.empty()
    levels = arrays(stock_levels.drop_columns(["item_id", "item_name", "store_id", "supplier"]))
    outlook, has_sold = _outlook_of(levels, Outlook.of(weekly_demand, coming_days))
    counted, lead = ~np.isnan(levels["on_hand"]), levels["lead_time_days"]
    on_hand = np.fmax(levels["on_hand"], 0)
    days = np.maximum(incoming["day"] - outlook.first_day, 0)
    position = Position(
        on_hand, lead, incoming["stock_row"], days, incoming["units"], levels["pack_size"] % 1 > 0
    )
    ids = (hash_text(stock_levels[name].fill_null("")) for name in ("item_id", "store_id"))
    units, chance = needs(
        outlook, position, review_days, service_level, hash_rows(*ids) + np.uint64(seed)
    )

    is_barred = np.isin(levels["item"], unavailable["item"])
    units = np.where(
        is_barred, 0, only(counted, in_packs(units, levels["pack_size"], levels["min_order"]))
    )
    coming = np.bincount(incoming["stock_row"], incoming["units"], len(lead))
    expected = outlook.total(lead + review_days)[0]
    weekly = outlook.mean.mean(axis=1)
    statuses = {
        "unavailable": is_barred,
        "no stock row": ~counted,
        "order": units > 0,
        "dead stock": (weekly < DEAD_UNITS) & (on_hand > 0) & (levels["store"] >= -1),
        "no sales": ~has_sold,
        "overstock": on_hand + coming - expected
        > np.maximum(OVERSTOCK_WEEKS * weekly, levels["pack_size"]),
    }
    return {
        "stock_row": levels["stock_row"],
        "order_units": units,
        "incoming_units": coming,
        "expected_units": expected,
        "runs_out_day": only(counted, outlook.first_day + days_until_out(outlook, position)),
        "stockout_chance": only(counted, chance),
        "weeks_of_cover": only(counted, ratio(on_hand + coming, weekly)),
        "status": np.select(list(statuses.values()), list(statuses), "enough"),
    }


def _outlook_of(levels: Columns, outlook: Outlook) -> tuple[Outlook, Array]:
    """That of each stock row, and whether it has ever sold."""
    if not (levels["store"] >= 0).any():
        outlook = outlook.pooled()
    known, wanted = (
        (each.astype(np.int64) << 32) + store
        for each, store in ((outlook.item, outlook.store), (levels["item"], levels["store"]))
    )
    series = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    has_sold = known[series] == wanted
    return outlook.take(np.where(has_sold, series, -1)), has_sold

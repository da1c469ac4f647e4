"""The files of the goal `reorder`."""

from typing import Annotated, Any

import pyarrow as pa

from recsys_assets.compute.kernel import Columns
from recsys_assets.deliver.exports import kaggle
from recsys_assets.deliver.exports.export import Csv, csv_export
from recsys_assets.facts import Facts
from recsys_assets.methods.reorder.schedule import visit_rhythm
from recsys_assets.steps.parameters import Only
from recsys_assets.storage.lazy import LazyTable


def next_baskets(baskets: LazyTable, orders: LazyTable, items: LazyTable, facts: Facts) -> pa.Table:
    """`user_id,item_id,item_name,probability`"""
    if facts.basket_shape == "kaggle":
        return kaggle.baskets(baskets, orders, items)
    return baskets.read("user", "item", "probability")


def next_orders(
    orders: Annotated[Columns, Only("user", "day", "is_target")], facts: Facts
) -> dict[str, Any] | None:
    """`user_id,last_order_date,usual_gap_days,status`; only with dates"""
    return visit_rhythm(orders, facts.last_day) if facts.has_dates else None


def method(reorder_models: Annotated[pa.Table, Only("method", "note")]) -> tuple[str, str]:
    return reorder_models["method"][0].as_py(), reorder_models["note"][0].as_py()


EXPORT = csv_export(
    "baskets_export",
    Csv("baskets.csv", next_baskets, method),
    Csv("next_orders.csv", next_orders, "usual gap between visits"),
)

"""The files of the goal `reorder`."""

import pyarrow as pa

from recsys_assets.compute.arrow import nan_as_null
from recsys_assets.deliver.exports import kaggle
from recsys_assets.deliver.exports.customers import method as customer_method
from recsys_assets.deliver.exports.export import Csv, Model, csv_export, method_of
from recsys_assets.facts import Facts
from recsys_assets.storage.lazy import LazyTable


def next_baskets(baskets: LazyTable, orders: LazyTable, items: LazyTable, facts: Facts) -> pa.Table:
    """`user_id,item_id,item_name,probability`"""
    if facts.basket_shape == "kaggle":
        return kaggle.baskets(baskets, orders, items)
    return baskets.read("user", "item", "probability")


def next_orders(customers: LazyTable, facts: Facts) -> pa.Table | None:
    """`user_id,last_order_date,usual_gap_days,status`; only with dates"""
    if not facts.has_dates:
        return None
    rows = customers.read("user", "last_order_date", "usual_gap_days", "status")
    return rows.set_column(2, "usual_gap_days", nan_as_null(rows["usual_gap_days"]))


def method(reorder_models: Model) -> tuple[str, str]:
    return method_of(reorder_models)


EXPORT = csv_export(
    "baskets_export",
    Csv("baskets.csv", next_baskets, method),
    Csv("next_orders.csv", next_orders, customer_method),
)

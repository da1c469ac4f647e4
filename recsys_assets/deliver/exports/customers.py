"""The file of the goal `customers`."""

from typing import Any

import pyarrow as pa

from recsys_assets.compute.arrow import nan_as_null
from recsys_assets.deliver.exports.export import Csv, Model, csv_export, method_of


def outlooks(customers: pa.Table) -> dict[str, Any]:
    """`user_id,order_probability,expected_orders,expected_spend`, [more](results.md#customers)"""
    return {
        **{name: customers[name] for name in ("user", "order_probability", "expected_orders")},
        "expected_spend": nan_as_null(customers["expected_spend"]),
        "next_order_date": nan_as_null(customers["next_order_day"])
        .cast(pa.int32())
        .cast(pa.date32()),
        "segment": customers["customer_segment"],
        "orders_so_far": customers["visits"],
        "spend_so_far": nan_as_null(customers["spend"]),
        **{name: customers[name] for name in ("first_order_date", "last_order_date")},
    }


def method(customer_model: Model) -> tuple[str, str]:
    return method_of(customer_model)


EXPORT = csv_export("customers_export", Csv("customers.csv", outlooks, method), needs_dates=True)

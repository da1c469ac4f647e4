"""The file of the goal `stock`."""

from typing import Annotated

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import nan_as_null
from recsys_assets.deliver.exports.export import Csv, csv_export
from recsys_assets.steps.parameters import Only


def purchase_order(order_plan: pa.Table, stock_levels: pa.Table) -> pa.Table | None:
    """`item_id,item_name,order_units` and [more](results.md#purchase-order); `store_id` too where
    there are stores"""
    if not len(order_plan):
        return None

    def number(column: pa.ChunkedArray, digits: int = 3) -> pa.ChunkedArray:
        return pc.round(nan_as_null(column).cast(pa.float64()), digits)

    cost = number(stock_levels["unit_cost"], 4)
    columns = {
        **{name: stock_levels[name] for name in ("item_id", "item_name", "store_id")},
        "order_units": (units := number(order_plan["order_units"])),
        "status": order_plan["status"],
        "on_hand": number(stock_levels["on_hand"]),
        "incoming_units": number(order_plan["incoming_units"]),
        "expected_units": number(order_plan["expected_units"], 2),
        "runs_out_date": number(order_plan["runs_out_day"]).cast(pa.int32()).cast(pa.date32()),
        "stockout_chance": number(order_plan["stockout_chance"], 2),
        "weeks_of_cover": number(order_plan["weeks_of_cover"], 1),
        "lead_time_days": stock_levels["lead_time_days"],
        **{name: number(stock_levels[name]) for name in ("pack_size", "min_order")},
        "supplier": stock_levels["supplier"],
        "unit_cost": cost,
        "order_cost": pc.round(pc.multiply(units, cost), 2),
    }
    if columns["store_id"].null_count == len(stock_levels):
        del columns["store_id"]
    # What is to be ordered comes first, a supplier at a time.
    first = pa.table(
        {"later": pc.less_equal(units, 0).fill_null(False), "supplier": columns["supplier"]}
    )
    return pa.table(columns).take(
        pc.sort_indices(first, [("later", "ascending"), ("supplier", "ascending")])
    )


def method(supply_notes: pa.Table, demand: Annotated[pa.Table, Only("method")]) -> tuple[str, str]:
    return f"simulated demand, by {demand['method'][0]}", " ".join(supply_notes["note"].to_pylist())


EXPORT = csv_export(
    "purchase_order_export", Csv("purchase_order.csv", purchase_order, method), needs_dates=True
)

"""The file of the goal `demand`."""

from typing import Annotated

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Columns
from recsys_assets.deliver.exports.export import Csv, csv_export
from recsys_assets.facts import Facts, to_date
from recsys_assets.methods.demand.calendar import Calendar
from recsys_assets.steps.parameters import Only


def forecast(
    demand: pa.Table, coming_days: Columns, unavailable: pa.Table, *, horizon_days: int
) -> pa.Table:
    """`item_id,item_name,expected_units` and [more](results.md#demand)"""
    columns = {
        name: pc.round(demand[name].cast(pa.float64()), 3)
        if name.endswith("_units")
        else demand[name]
        for name in demand.column_names
        if name != "method"
    }
    columns["available"] = pc.invert(pc.is_in(demand["item"], unavailable["item"]))
    for name, days in (("start_date", 0), ("end_date", horizon_days - 1)):
        day = to_date(coming_days["day"][0] + days) if len(coming_days["day"]) else None
        columns[name] = pa.repeat(pa.scalar(day, pa.date32()), len(demand))
    return pa.table(columns).sort_by([("expected_units", "descending")])


def method(
    demand: Annotated[pa.Table, Only("method")],
    store_sales: Annotated[Columns, Only("day", "purchases")],
    facts: Facts,
) -> tuple[str, str]:
    gaps = Calendar.of(store_sales, facts.last_day, facts.users > 0).gaps()
    spans = [f"{to_date(start)} to {to_date(end)}" for start, end in gaps if end - start >= 6]
    note = f"Nothing sold from {', or from '.join(spans[-3:])}. Demand counts as unknown there."
    return demand["method"][0].as_py(), note if spans else ""


EXPORT = csv_export("demand_export", Csv("demand.csv", forecast, method))

"""The tables and steps of the goal `customers`."""

from typing import Annotated, Any

import pyarrow as pa

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Columns
from recsys_assets.facts import Facts
from recsys_assets.methods.customers.model import CUSTOMER_MODEL, CustomerModel
from recsys_assets.methods.customers.outlook import outlook
from recsys_assets.methods.customers.visits import PURCHASE_COLUMNS, Visits
from recsys_assets.methods.purchases.user_sample import rows_of_users, sample_users
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import step
from recsys_assets.storage.columns import FLOAT, INT, TEXT, Column
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.table import Table

SAMPLE_PURCHASES = 3_000_000
CUSTOMERS = Table(
    "customers",
    "One user who has bought something.",
    ("user",),
    split="shard",
    own_columns={
        "order_probability": Column(FLOAT, "The chance of an order within `chance_days`."),
        "expected_orders": Column(FLOAT, "Days with an order within `value_days`."),
        "expected_spend": Column(pa.float64(), "Within `value_days`; NaN without prices."),
        "next_order_day": Column(FLOAT, "When they are likely to order; NaN if not at all."),
        "customer_segment": Column(TEXT, "New, loyal, at risk or lost."),
        "status": Column(TEXT, "Due, not due, one order or lapsed."),
        "visits": Column(INT, "Days with an order so far."),
        "spend": Column(pa.float64(), "So far, after returns; NaN without prices."),
        "first_order_date": Column(pa.date32(), "The day of their first order."),
        "last_order_date": Column(pa.date32(), "The day of their latest order."),
        "usual_gap_days": Column(FLOAT, "The median of the days between their visits."),
    },
)


@step(CUSTOMER_MODEL, needs_dates=True)
def customer_model(
    purchases: LazyTable,
    users: LazyTable,
    facts: Facts,
    *,
    chance_days: int,
    value_days: int,
    seed: int,
    device: Device,
) -> pa.Table:
    """BG/NBD, and XGBoost's corrections to it where the shop has enough history."""
    from recsys_assets.methods.customers.training import train  # imports XGBoost

    marked = sample_users(users, SAMPLE_PURCHASES, seed)
    visits = Visits.of(rows_of_users(purchases, marked, *PURCHASE_COLUMNS), facts.last_day)
    return train(visits, chance_days, value_days, seed, device).to_table()


@step(CUSTOMERS, needs_dates=True)
def customers(
    purchases: Annotated[Columns, Only(*PURCHASE_COLUMNS)],
    customer_model: CustomerModel,
    facts: Facts,
    *,
    chance_days: int,
    value_days: int,
    device: Device,
) -> dict[str, Any]:
    """Each buyer's chance of ordering, their expected orders and spend, and their segment."""
    customer_model.trees.on(device)
    return outlook(Visits.of(purchases, facts.last_day), customer_model, chance_days, value_days)

"""The tables of the goal `demand`."""

from recsys_assets.methods.purchases.daily_sales import SUMS
from recsys_assets.storage.columns import FLOAT, SMALL, Column
from recsys_assets.storage.table import Table

STORE_SALES = Table(
    "store_sales",
    "One item's sales in one store on one day.",
    ("item", "store", "day"),
    (*SUMS, "orders"),
)
DEMAND = Table(
    "demand",
    "One item's forecast.",
    ("item",),
    ("expected_units", "low_units", "high_units", "recent_units", "stopped_selling", "method"),
)
WEEKLY_DEMAND = Table(
    "weekly_demand",
    "The demand for one item in one store in one coming week.",
    ("item", "store", "weeks_ahead"),
    ("expected_units",),
    own_columns={
        "variance": Column(FLOAT, "Of the units that will be asked for."),
        "promoted_units": Column(FLOAT, "The part of the expected units that promotions add."),
        "promoted_days": Column(SMALL, "A bit for each promoted day, the week's first lowest."),
        "correlation": Column(
            FLOAT, "The share of the variance that all its weeks have in common."
        ),
    },
)
COMING_DAYS = Table(
    "coming_days",
    "One day that the forecast covers.",
    ("day",),
    own_columns={
        "week_share": Column(FLOAT, "Its share of its week's demand; 0 if the shop is closed.")
    },
)

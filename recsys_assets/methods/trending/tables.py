"""The tables of the goal `trending`."""

from recsys_assets.methods.lists.tables import lists_table
from recsys_assets.storage.table import Table

WEEKLY_SALES = Table(
    "weekly_sales",
    "One item's purchases in one week.",
    ("week", "item"),
    ("week_ending", "purchases"),
    "week",
)
QUOTIENT = Table(
    "quotient",
    "One week of an item that also sold in week 0.",
    ("week", "item"),
    ("latest_purchases", "quotient"),
)
TRENDING_ITEMS = Table(
    "trending_items", "One item of the list that fills the others.", ("rank",), ("item", "trend")
)
PURCHASE_SCORES = Table(
    "purchase_scores", "One item that a user bought.", ("user", "item"), ("score",), "shard"
)
TRENDING_LISTS = lists_table("trending_lists")

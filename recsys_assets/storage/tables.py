"""The tables that ingest makes of any layout. Each goal declares its own beside its steps."""

from recsys_assets.storage.columns import FLOAT, INT, TEXT, Column
from recsys_assets.storage.table import Table

PURCHASES = Table(
    "purchases",
    "One line of the log, in cart order within its order.",
    ("user", "order_number"),
    ("item", "day", "units", "price", "store"),
    "shard",
    unique=False,
    keeps_rows=True,
)
ORDERS = Table(
    "orders",
    "One order, or a user's day where the log has no order ids. The next order has a row too.",
    ("user", "order_number"),
    ("day", "dow", "hour", "is_target", "order_id"),
    "shard",
    keeps_rows=True,
    passing="is_target",
)
USERS = Table(
    "users", "One user.", ("user",), ("user_id", "age", "segment", "purchases", "user_key"), "shard"
)
ITEMS = Table(
    "items",
    "One item that has been bought.",
    ("item",),
    (
        "item_id",
        "item_name",
        "category",
        "department",
        "family",
        "listable",
        "purchases",
        "item_key",
    ),
)
FACTS = Table("facts", "How raw/ was read: files, counts, rows left out, warnings.", (), ("json",))
UNAVAILABLE = Table("unavailable", "One item that no list or basket may hold.", ("item",))
RULE_NOTES = Table(
    "rule_notes", "One remark on what the list of unavailable items matches.", (), ("note",)
)
ITEM_DETAILS = Table(
    "item_details", "One cell for the wide export.", ("item",), ("column", "value"), unique=False
)
STOCK_LEVELS = Table(
    "stock_levels",
    "One item in one store, with the terms on which it is bought. Its `item` is -1 if never sold.",
    ("stock_row",),
    ("item", "item_id", "item_name", "store", "store_id", "on_hand"),
    own_columns={
        "lead_time_days": Column(INT, "From ordering until it is on the shelf."),
        "pack_size": Column(FLOAT, "It is ordered in multiples of this."),
        "min_order": Column(FLOAT, "The fewest units that can be ordered."),
        "supplier": Column(TEXT, "Whom it is ordered from, if known."),
        "unit_cost": Column(FLOAT, "What a unit costs, if known."),
    },
)
INCOMING = Table(
    "incoming", "One delivery on its way.", ("stock_row", "day"), ("units",), unique=False
)
STOCKOUTS = Table(
    "stockouts",
    "One time that an item was out of stock.",
    ("item",),
    ("store", "start_day", "end_day"),
    unique=False,
)
PROMOTIONS = Table(
    "promotions",
    "One promotion of an item, past or planned.",
    ("item",),
    ("store", "start_day", "end_day"),
    unique=False,
    own_columns={
        "kind": Column(INT, "The number of its kind, such as a flyer or a display."),
        "discount": Column(FLOAT, "The share off the price, from 0 to 1; 0 if unknown."),
    },
)
SUPPLY_NOTES = Table(
    "supply_notes", "One remark on the files of stock and promotions.", (), ("note",)
)

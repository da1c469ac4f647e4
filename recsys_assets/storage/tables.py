"""The tables that ingest makes of any layout. Each goal declares its own beside its steps."""

from recsys_assets.storage.table import Table

PURCHASES = Table(
    "purchases",
    "One line of the log, in cart order within its order.",
    ("user", "order_number"),
    ("item", "day", "units", "price"),
    "shard",
    unique=False,
)
ORDERS = Table(
    "orders",
    "One order, or a user's day where the log has no order ids. The next order has a row too.",
    ("user", "order_number"),
    ("day", "dow", "hour", "is_target", "order_id"),
    "shard",
)
USERS = Table("users", "One user.", ("user",), ("user_id", "age", "segment", "purchases"), "shard")
ITEMS = Table(
    "items",
    "One item that has been bought.",
    ("item",),
    ("item_id", "item_name", "category", "department", "family", "listable", "purchases"),
)
FACTS = Table("facts", "How raw/ was read: files, counts, rows left out, warnings.", (), ("json",))
UNAVAILABLE = Table("unavailable", "One item that no list or basket may hold.", ("item",))
RULE_NOTES = Table(
    "rule_notes", "One remark on what the list of unavailable items matches.", (), ("note",)
)
ITEM_DETAILS = Table(
    "item_details", "One cell for the wide export.", ("item",), ("column", "value"), unique=False
)

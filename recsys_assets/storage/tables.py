"""Every stored table. A table's name is its asset key and its file name."""

from recsys_assets.storage.table import Table

# Ingest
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
ITEM_DETAILS = Table(
    "item_details", "One cell for the wide export.", ("item",), ("column", "value"), unique=False
)
DAILY_SALES = Table(
    "daily_sales",
    "One item's sales on one day.",
    ("item", "day"),
    ("purchases", "units", "priced", "price_sum"),
)

# Trending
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
TRENDING_LISTS = Table(
    "trending_lists",
    "One place in a user's list.",
    ("user", "rank"),
    ("item", "score", "reason"),
    "shard",
)

# Recommend
CO_PURCHASES = Table(
    "co_purchases",
    "One item that goes with another.",
    ("item", "other_item"),
    ("together", "similar"),
)
ITEM_SIGNALS = Table(
    "item_signals", "One item, as the ranker sees it today.", ("item",), has_features=True
)
SEGMENT_SALES = Table(
    "segment_sales", "One item's recent sales in one segment.", ("segment", "item"), ("purchases",)
)
CANDIDATES = Table(
    "candidates",
    "One item that the ranker will consider for a user.",
    ("user", "item"),
    ("own_score", "together_score", "similar_score", "variant_score"),
    "shard",
)
MODEL_COLUMNS = ("method", "note", "file", "share", "rounds", "validation_score")
RANKER = Table("ranker", "The method that orders the candidates.", (), MODEL_COLUMNS)
RECOMMENDATIONS = Table(
    "recommendations", TRENDING_LISTS.row, TRENDING_LISTS.key, TRENDING_LISTS.values, "shard"
)

# Reorder
TARGETS = Table(
    "reorder_targets",
    "One order to predict or to learn from, as it is seen beforehand.",
    ("layer", "user"),
    ("order_number", "day", "dow", "hour"),
)
LAYERS = Table(
    "reorder_layers", "One layer, and where its histories end.", ("layer",), ("day", "orders_back")
)
ITEM_FEATURES = Table(
    "item_features", "One item, over a layer's histories.", ("layer", "item"), has_features=True
)
ITEM_PAIRS = Table(
    "item_pairs",
    "Two items, of which the second follows or replaces the first.",
    ("layer", "item", "other_item"),
    has_features=True,
)
DATETIME_FEATURES = Table(
    "datetime_features", "One target's time.", ("layer", "user"), has_features=True
)
USER_FEATURES = Table(
    "user_features", "One target's user.", ("layer", "user"), (), "shard", has_features=True
)
USER_ITEM_FEATURES = Table(
    "user_item_features",
    "One item that a target's user has bought before.",
    ("layer", "user", "item"),
    ("label", "weight"),
    "shard",
    has_features=True,
)
NONE_FEATURES = Table(
    "none_features",
    "One target's candidates, summed up.",
    ("layer", "user"),
    ("label",),
    "shard",
    has_features=True,
)
REORDER_MODELS = Table("reorder_models", "One model of the ensemble.", (), MODEL_COLUMNS)
NONE_MODELS = Table("none_models", "One model of the ensemble.", (), MODEL_COLUMNS)
REORDER_PREDICTIONS = Table(
    "reorder_predictions",
    "One item's chance of being in a user's next order.",
    ("user", "item"),
    ("probability",),
    "shard",
)
NONE_PREDICTIONS = Table(
    "none_predictions",
    "One next order's chance of holding no reorder.",
    ("user",),
    ("probability",),
    "shard",
)
BASKETS = Table(
    "baskets",
    "One item of a user's next basket; item -1 is None.",
    ("user", "rank"),
    ("item", "probability", "expected_f1"),
    "shard",
)

# Demand and evaluation
DEMAND = Table(
    "demand",
    "One item's forecast.",
    ("item",),
    ("expected_units", "low_units", "high_units", "recent_units", "stopped_selling", "method"),
)
BACKTESTS = Table("backtests", "The scores of all methods at earlier cut-offs.", (), ("json",))


def _export(name: str) -> Table:
    return Table(name, "One file in exports/.", (), ("file", "json"))


TRENDING_EXPORT = _export("trending_export")
RECOMMENDATIONS_EXPORT = _export("recommendations_export")
BASKETS_EXPORT = _export("baskets_export")
DEMAND_EXPORT = _export("demand_export")
REPORT_EXPORT = _export("report_export")
EXPORTS = (TRENDING_EXPORT, RECOMMENDATIONS_EXPORT, BASKETS_EXPORT, DEMAND_EXPORT, REPORT_EXPORT)

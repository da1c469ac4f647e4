"""The tables of the goal `reorder`."""

from recsys_assets.methods.models.ensemble import MODEL_COLUMNS
from recsys_assets.storage.table import Table

HISTORY_LINES = Table(
    "history_lines",
    "One distinct item of one known order.",
    ("user", "item", "order_number"),
    ("position",),
    "shard",
)
HISTORY_ORDERS = Table(
    "history_orders",
    "One known order.",
    ("user", "order_number"),
    ("day", "dow", "hour", "size", "reorders"),
    "shard",
)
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

"""The tables of the goal `recommend`."""

from recsys_assets.methods.models.ensemble import MODEL_COLUMNS
from recsys_assets.storage.table import Table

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
RANKER = Table("ranker", "The method that orders the candidates.", (), MODEL_COLUMNS)
RECOMMENDATIONS = Table(
    "recommendations",
    "One place in a user's list.",
    ("user", "rank"),
    ("item", "score", "reason"),
    "shard",
)

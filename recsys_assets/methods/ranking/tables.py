"""The tables that the rankers share, and the shapes of those that each has for itself."""

from recsys_assets.methods.models.ensemble import MODEL_COLUMNS
from recsys_assets.storage.table import Table

CO_PURCHASES = Table(
    "co_purchases",
    "One item that goes with another.",
    ("item", "other_item"),
    ("together", "similar", "taste"),
)
ITEM_SIGNALS = Table(
    "item_signals", "One item, as the ranker sees it today.", ("item",), has_features=True
)
SEGMENT_SALES = Table(
    "segment_sales", "One item's recent sales in one segment.", ("segment", "item"), ("purchases",)
)


def candidates_table(name: str) -> Table:
    row = "One item that the ranker will consider for a user."
    return Table(name, row, ("user", "item"), ("reason",), "shard")


def ranker_table(name: str) -> Table:
    return Table(name, "The method that orders the candidates.", (), MODEL_COLUMNS)

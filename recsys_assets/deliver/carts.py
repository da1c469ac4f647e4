"""What goes with a cart, from the stored scores of related items."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.deliver.stored import StoredTables
from recsys_assets.methods.ranking.tables import ITEM_SIGNALS
from recsys_assets.methods.related.steps import RELATED_ITEMS, RELATED_SCORES
from recsys_assets.methods.related.variety import Variety
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.tables import ITEMS, UNAVAILABLE


class Carts:
    def __init__(self, folder: Folder) -> None:
        self.stored = StoredTables(folder, RELATED_ITEMS)
        self.facts = (
            self.stored.facts
        )  # which fails if only other goals have run on the latest data
        self.scores = self.stored.open(RELATED_SCORES).arrays()
        self.ids = self.stored.open(ITEMS).read("item_id")["item_id"]
        self.variety: Variety = self.stored.call(Variety.of, ITEMS, ITEM_SIGNALS, UNAVAILABLE)

    def suggestions(self, item_ids: Sequence[str]) -> pa.Table:
        """An item that has never sold says nothing, and is passed over."""
        cart = pc.index_in(pa.array(item_ids, pa.string()), self.ids).drop_null().to_numpy()
        return self.stored.readable(pa.table(self.variety.for_cart(self.scores, cart)))

"""What each user's purchases say that they like: items, categories, products and words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from recsys_assets.compute import sparse
from recsys_assets.compute.kernel import Array
from recsys_assets.methods.purchases.pairs import decay_weight
from recsys_assets.methods.ranking.histories import Histories
from recsys_assets.methods.ranking.neighbours import TASTE_HALF_LIFE
from recsys_assets.methods.ranking.shop_signals import ShopSignals

SEEDS, SEEDS_IN_LARGE_SHOP, SEED_HALF_LIFE = 48, 12, 120


@dataclass
class Interests:
    """Each matrix has a row for each user of `histories`."""

    histories: Histories
    shop: ShopSignals

    @cached_property
    def bought(self) -> csr_array:
        return self.histories.latest(self.shop.items, TASTE_HALF_LIFE)

    @cached_property
    def seeds(self) -> csr_array:
        """Their latest and most frequent items."""
        pairs = self.histories.pairs
        recent = decay_weight(pairs.last("age"), SEED_HALF_LIFE) * np.sqrt(pairs.count)
        most = SEEDS_IN_LARGE_SHOP if self.shop.is_large else SEEDS
        return sparse.prune(self.histories.by_item(recent, self.shop.items), most=most)

    @cached_property
    def last_visits(self) -> csr_array:
        return sparse.prune(
            self.histories.latest(self.shop.items, 4), least=1e-3, most=SEEDS_IN_LARGE_SHOP
        )

    @cached_property
    def families(self) -> csr_array:
        return self.seeds @ self.shop.catalogue.members("family")

    @cached_property
    def categories(self) -> csr_array:
        return sparse.unit_rows(self.bought @ self.shop.catalogue.members("category"))

    @cached_property
    def words(self) -> csr_array:
        return sparse.unit_rows(self.bought @ self.shop.catalogue.words)

    def toward(self, kind: str) -> tuple[csr_array, csr_array]:
        """The two matrices whose product scores every item by one kind of neighbour."""
        return self.bought if kind == "taste" else self.seeds, self.shop.neighbours.by_kind[kind]

    def own_scores(self) -> Array:
        """For each pair: the user's recent purchases of it, and a little of its sales."""
        appeal = self.shop.signals["item_sales_28"][self.histories.pairs.item] + np.float32(0.1)
        return self.histories.decayed(60) * appeal**0.2

"""The items worth ranking for each user, each with the most personal source that proposed it."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from recsys_assets.compute import sparse
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.methods.lists.reasons import Reason
from recsys_assets.methods.ranking.interests import Interests
from recsys_assets.methods.ranking.neighbours import KINDS
from recsys_assets.methods.ranking.shop_signals import ShopSignals


class Quota(NamedTuple):
    """The most candidates from a source. The last two are for a large shop, most of whose users
    are dormant and seldom come back."""

    in_small_shop: int
    active: int
    dormant: int


ANY_ITEM = {
    "own": Quota(120, 80, 8),
    "variants": Quota(8, 8, 0),
    "together": Quota(12, 6, 0),
    "similar": Quota(12, 6, 0),
    "taste": Quota(8, 4, 0),
    "best_sellers": Quota(16, 12, 12),
    "of_segment": Quota(4, 4, 4),
}
NEVER_BOUGHT = {
    "variants": Quota(8, 8, 1),
    "together": Quota(36, 10, 2),
    "similar": Quota(36, 10, 2),
    "taste": Quota(30, 10, 0),
    "new_arrivals": Quota(6, 3, 1),
    "of_category": Quota(12, 4, 1),
    "best_sellers": Quota(36, 12, 10),
    "of_segment": Quota(4, 4, 2),
}
DORMANT_DAYS = 180
SPARE, LARGE_SHOP_SPARE = 256, 32  # best sellers, for users who have bought the first
PER_GROUP = 16  # the items by which a product, a category or a word is represented
REASONS = {
    "own": Reason.BOUGHT,
    "variants": Reason.VARIANT,
    "together": Reason.TOGETHER,
    "similar": Reason.SIMILAR,
    "taste": Reason.SIMILAR,
    "new_arrivals": Reason.NEW_ARRIVAL,
    "of_category": Reason.CATEGORY,
    "best_sellers": Reason.BEST_SELLER,
    "of_segment": Reason.SEGMENT,
}


@dataclass
class Sources:
    shop: ShopSignals
    new_only: bool
    allowed: Array | bool = True  # by item, for a list that is limited to some categories

    def candidates(self, users: Interests) -> Columns:
        quotas, proposed = NEVER_BOUGHT if self.new_only else ANY_ITEM, []
        for place, (source, quota) in enumerate(quotas.items()):
            most = np.where(users.histories.days_away <= DORMANT_DAYS, quota.active, quota.dormant)
            if not self.shop.is_large:
                most[:] = quota.in_small_shop
            proposed.append(cells := self._best(source, users, most))
            cells.data[:] = len(quotas) - place  # so that the first source has the largest
        union = reduce(csr_array.maximum, proposed)
        reason = np.array([REASONS[each] for each in quotas], np.int8)[-union.data.astype(int)]
        user, item = sparse.row_numbers(union), union.indices
        if not self.new_only:  # also where another source proposed it
            reason[sparse.values_at(users.bought, user, item) > 0] = Reason.BOUGHT
        return {"user": user, "item": item, "reason": reason}

    def _best(self, source: str, users: Interests, most: Array) -> csr_array:
        """Users by items, with each user's `most` best."""
        weights = self._shown
        if source == "own":
            return sparse.best_of_product(
                users.histories.by_item(users.own_scores(), self.shop.items),
                diags_array(np.ones(self.shop.items), format="csr"),
                most,
                np.ones(self.shop.items),
            )
        if source in KINDS:
            factors, weights = users.toward(source), weights * self.shop.momentum
        else:
            factors = self._factors(source, users)
        barred = users.bought if self.new_only or source in KINDS else None
        return sparse.best_of_product(*factors, most, weights, barred)

    def _factors(self, source: str, users: Interests) -> tuple[csr_array, csr_array]:
        """Two matrices, whose product scores the items for each user."""
        match source:
            case "variants":
                return users.families, self._by_family
            case "of_category":
                return users.categories, self._by_category
            case "new_arrivals":  # too few sales for neighbours, but a name and a category
                return hstack([users.categories, users.words], format="csr"), self._by_new_trait
            case "best_sellers":
                return csr_array(np.ones((len(users.histories), 1))), self._by_sales
            case "of_segment":
                segment = users.histories.users["segment"]
                shape = (len(segment), self._by_segment.shape[0])
                return sparse.matrix(np.arange(len(segment)), segment, 1, shape), self._by_segment
        raise ValueError(f"There is no source '{source}'.")

    @cached_property
    def _shown(self) -> Array:
        return self.shop.catalogue.listable & self.allowed

    def _leaders(self, members: csr_array, weight: Array, most: int = PER_GROUP) -> csr_array:
        """Groups by their leading items."""
        cells = members.T.tocsr(copy=True)
        cells.data *= (weight * self._shown)[cells.indices]
        return sparse.prune(cells, most=most)

    @cached_property
    def _by_family(self) -> csr_array:
        sold = np.log1p(self.shop.signals["item_sales_14"])
        return self._leaders(self.shop.catalogue.members("family"), sold)

    @cached_property
    def _by_category(self) -> csr_array:
        """Weighted by each item's share of its category."""
        category, sold = self.shop.catalogue.groups["category"], self.shop.weekly_sales
        share = sold / (np.bincount(category, sold)[category] + 1)
        return self._leaders(self.shop.catalogue.members("category"), share)

    @cached_property
    def _by_new_trait(self) -> csr_array:
        catalogue = self.shop.catalogue
        traits = hstack([catalogue.members("category"), catalogue.words], format="csr")
        return self._leaders(traits, np.sqrt(self.shop.weekly_sales) * self.shop.is_new)

    @cached_property
    def _by_sales(self) -> csr_array:
        ranking, tried = self.shop.best_sellers, self.shop.signals["item_first_buys"]
        if self.new_only:
            ranking = ranking[np.argsort(-tried[ranking], kind="stable")]
        item = ranking[self._shown[ranking]][: LARGE_SHOP_SPARE if self.shop.is_large else SPARE]
        places = np.arange(len(item), 0, -1)
        return sparse.matrix(np.zeros(len(item)), item, places, (1, self.shop.items))

    @cached_property
    def _by_segment(self) -> csr_array:
        return self._leaders(self.shop.by_segment.T, np.ones(self.shop.items))

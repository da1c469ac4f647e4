"""The items worth ranking for each user, from six sources."""

import numpy as np
from scipy.sparse import csr_array

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.lists.reasons import Reason
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.purchases.pairs import decay_weight
from recsys_assets.methods.recommend.histories import Histories
from recsys_assets.methods.recommend.shop_signals import ShopSignals

# Dormant users are most of a large shop and seldom come back, so they get fewer candidates.
DORMANT_DAYS = 180
OWN, OWN_IF_DORMANT, RELATED, BEST_SELLERS, OF_SEGMENT = 80, 8, 8, 12, 4
SEEDS = 16
SOURCES = {
    "own_score": Reason.BOUGHT,
    "variant_score": Reason.VARIANT,
    "together_score": Reason.TOGETHER,
    "similar_score": Reason.SIMILAR,
}


@described({
    "own_score": "their purchases of it (weighted by its sales)",
    "variant_score": "its sales as a variant of their items",
    "together_score": "how often it is bought with their items",
    "similar_score": "how often similar customers buy it",
})  # fmt: skip
def candidates(histories: Histories, shop: ShopSignals, new_only: bool) -> Columns:
    pairs, shape = histories.pairs, (len(histories), shop.items)
    active = histories.days_away <= DORMANT_DAYS
    appeal = (shop.signals["item_sales_28"][pairs.item] + np.float32(0.1)) ** 0.2
    bought = sparse.matrix(pairs.user, pairs.item, histories.decayed(60) * appeal, shape)
    kept = active[pairs.user] | segments.largest(bought.data, bought.indptr, OWN_IF_DORMANT)
    own = sparse.matrix(pairs.user, pairs.item, bought.data * kept * (not new_only), shape)

    recent = decay_weight(pairs.last("age"), 21) * np.sqrt(pairs.count) * active[pairs.user]
    seeds = sparse.prune(sparse.matrix(pairs.user, pairs.item, recent, shape), most=SEEDS)
    family = shop.catalogue["family"][seeds.indices]
    families = sparse.matrix(
        sparse.row_numbers(seeds), family, seeds.data, (shape[0], shop.by_family.shape[0])
    )
    related = RELATED * (3 if new_only else 1)
    scored = {
        "own_score": sparse.prune(own, most=OWN),
        "variant_score": sparse.product(families, shop.by_family, most=related),
        "together_score": sparse.product(seeds, shop.neighbours["together"], most=related),
        "similar_score": sparse.product(seeds, shop.neighbours["similar"], most=related),
    }
    popular = _popular(histories, shop, BEST_SELLERS * (3 if new_only else 1))
    table = sparse.side_by_side("user", "item", **scored, popular=popular)
    del table["popular"]
    if new_only:
        return rows_of(table, sparse.values_at(bought, table["user"], table["item"]) == 0)
    return table


def _popular(histories: Histories, shop: ShopSignals, most: int) -> csr_array:
    """The shop's best sellers, and those of each user's segment."""
    best, groups = shop.best_sellers[:most], shop.by_segment.copy()
    groups.data *= shop.catalogue["listable"][groups.indices]
    segment = np.repeat(np.arange(groups.shape[0]), len(best))
    overall = sparse.matrix(segment, np.tile(best, groups.shape[0]), 1, groups.shape)
    return (sparse.prune(groups, most=OF_SEGMENT) + overall)[histories.users["segment"]]


def reasons(candidates: Columns, bought: Array, shop: ShopSignals) -> Array:
    """The most personal source that proposed each candidate."""
    best_seller = np.zeros(shop.items, bool)
    best_seller[shop.best_sellers[: 3 * BEST_SELLERS]] = True
    holds = [bought, *(candidates[name] > 0 for name in SOURCES), best_seller[candidates["item"]]]
    choices = [Reason.BOUGHT, *SOURCES.values(), Reason.BEST_SELLER]
    return np.select(holds, np.array(choices, np.int8), np.int8(Reason.SEGMENT))

"""The simple methods: what the ranker has to beat, and what stands in for it when it does not."""

import numpy as np

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio, rows_of
from recsys_assets.methods.lists.reasons import Reason
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.methods.ranking.interests import Interests
from recsys_assets.methods.ranking.neighbours import KINDS
from recsys_assets.methods.trending import scores as trending

HALF_LIFE_DAYS = 45


def simple_methods(new_only: bool) -> tuple[str, ...]:
    """The first serves when data is thin."""
    return (*(("item to item",) if new_only else ("decayed count", "trending")), "best sellers")


def simple_scores(method: str, users: Interests, candidates: Columns) -> Columns:
    histories, shop = users.histories, users.shop
    if method == "trending":
        return trending.purchase_scores(histories.lines, histories.day, shop.quotients, shop.decay)
    if method == "decayed count":
        pairs = histories.pairs
        return {"user": pairs.user, "item": pairs.item, "score": histories.decayed(HALF_LIFE_DAYS)}
    scored = candidates | {"score": _item_to_item(users, candidates)}
    return rows_of(scored, slice(0 if method == "best sellers" else None))


def _item_to_item(users: Interests, candidates: Columns) -> Array:
    """A sum of scores, each as a share of the user's best."""
    shop, user, item = users.shop, candidates["user"], candidates["item"]
    starts, momentum = users.histories.starts(user), shop.momentum[item]
    alike = sparse.dots(users.words, shop.catalogue.words, user, item)
    alike += sparse.dots(users.categories, shop.catalogue.members("category"), user, item)
    parts = [
        *(sparse.product_at(*users.toward(kind), user, item) * momentum for kind in KINDS),
        alike * np.sqrt(shop.weekly_sales[item]),
        alike * shop.is_new[item],  # which has no neighbours yet
        shop.weekly_sales[item],
    ]
    return np.mean([ratio(part, segments.summary(part, starts).max[user], 0) for part in parts], 0)


def fill_up(
    scored: Columns, users: Interests, rules: Rules, new_only: bool, method: str
) -> Columns:
    """Each user's list, with the shop's leading items where the scored ones do not suffice."""
    shop, pairs = users.shop, users.histories.pairs
    numbers = np.arange(len(users.histories), dtype=np.int32)
    if new_only:
        bought = {"user": pairs.user, "item": pairs.item}
        return rules.lists(numbers, scored, shop.best_sellers, barred=bought)
    if method == "trending":
        return rules.lists(
            numbers, scored, rules.default_list(shop.trending_items), Reason.TRENDING
        )
    return rules.lists(numbers, scored, rules.default_list(shop.best_sellers))

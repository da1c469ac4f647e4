"""The simple methods: what the ranker has to beat, and what stands in for it when it does not."""

import numpy as np

from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.lists.reasons import Reason
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.methods.recommend.histories import Histories
from recsys_assets.methods.recommend.shop_signals import ShopSignals
from recsys_assets.methods.trending import scores as trending

METHODS = ("decayed count", "trending", "best sellers")  # the first serves when data is thin
HALF_LIFE_DAYS = 45


def simple_lists(
    method: str, histories: Histories, shop: ShopSignals, rules: Rules, new_only: bool
) -> Columns:
    """Users are numbered as in `histories`."""
    pairs = histories.pairs
    scored = {"user": pairs.user, "item": pairs.item, "score": histories.decayed(HALF_LIFE_DAYS)}
    if method == "trending":
        scored = trending.purchase_scores(
            histories.lines, histories.day, shop.quotients, shop.decay
        )
        return fill_up(scored, histories, rules, new_only, shop.trending_items, Reason.TRENDING)
    scored = rows_of(scored, slice(0 if method == "best sellers" else None))
    return fill_up(scored, histories, rules, new_only, shop.best_sellers, Reason.BEST_SELLER)


def fill_up(
    scored: Columns,
    histories: Histories,
    rules: Rules,
    new_only: bool,
    ranking: np.ndarray,
    reason: Reason,
) -> Columns:
    users = np.arange(len(histories), dtype=np.int32)
    if not new_only:
        return rules.lists(users, scored, rules.default_list(ranking), reason)
    bought = {"user": histories.pairs.user, "item": histories.pairs.item}
    return rules.lists(users, scored, ranking, reason, barred=bought)

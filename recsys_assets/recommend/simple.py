"""The simple methods: what the ranker has to beat, and what stands in for it when it does not."""

import numpy as np

from recsys_assets.compute.kernel import Columns
from recsys_assets.lists.reasons import Reason
from recsys_assets.lists.rules import Rules
from recsys_assets.purchases.pairs import rows_of
from recsys_assets.recommend.market import Market
from recsys_assets.recommend.shoppers import Shoppers
from recsys_assets.trending import scores as trending

METHODS = ("decayed count", "trending", "best sellers")  # the first serves when data is thin
HALF_LIFE_DAYS = 45


def simple_lists(
    method: str, shoppers: Shoppers, market: Market, rules: Rules, new_only: bool
) -> Columns:
    """Users are numbered as in `shoppers`."""
    pairs = shoppers.pairs
    scored = {"user": pairs.user, "item": pairs.item, "score": shoppers.decayed(HALF_LIFE_DAYS)}
    if method == "trending":
        scored = trending.purchase_scores(
            shoppers.lines, shoppers.day, market.quotients, market.settings
        )
        return fill_up(scored, shoppers, rules, new_only, market.trending_items, Reason.TRENDING)
    scored = rows_of(scored, slice(0 if method == "best sellers" else None))
    return fill_up(scored, shoppers, rules, new_only, market.best_sellers, Reason.BEST_SELLER)


def fill_up(
    scored: Columns,
    shoppers: Shoppers,
    rules: Rules,
    new_only: bool,
    ranking: np.ndarray,
    reason: Reason,
) -> Columns:
    users = np.arange(len(shoppers), dtype=np.int32)
    if not new_only:
        return rules.lists(users, scored, rules.default_list(ranking), reason)
    bought = {"user": shoppers.pairs.user, "item": shoppers.pairs.item}
    return rules.lists(users, scored, ranking, reason, barred=bought)

"""Keeps a list of related items from being a row of variants, or the same best sellers again."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import codes_of, titles
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.lists.rules import Rules, RuleSettings
from recsys_assets.methods.metrics import LIST_LENGTH
from recsys_assets.steps.parameters import MadeBy, Only

MOST_OF_PRODUCT, MOST_OF_NAME, MOST_BEST_SELLERS = 1, 4, 3
# Where more items than this share a title on average, it names a kind, such as "Yogurt".
MOST_VARIANTS = 12
LEAST_ITEMS = 5 * LIST_LENGTH  # in a smaller shop, the best sellers are much of what there is


@dataclass
class Variety:
    rules: Rules
    product: Array  # by item; 0 for one that has no known variants
    name: Array
    is_best_seller: Array

    @classmethod
    def of(
        cls,
        items: Annotated[pa.Table, Only("item_name", "family", "category", "listable")],
        item_signals: Annotated[Columns, Only("item_sales_7", "item_sales_14", "item_sales_28")],
        unavailable: Columns,
        *,
        rule_settings: RuleSettings,
    ) -> Self:
        title, family = codes_of(titles(items["item_name"])), codes_of(items["family"])
        title *= np.count_nonzero(title) <= MOST_VARIANTS * title.max(initial=0)
        product = np.where(family > 0, family + len(items), title)
        is_best_seller = np.zeros(len(items), np.int32)
        sold = sum(item_signals[f"item_sales_{days}"] / days for days in (7, 14, 28))
        is_best_seller[np.argsort(-sold, kind="stable")[:LIST_LENGTH]] = len(items) >= LEAST_ITEMS
        rules = Rules.of(items, unavailable, rule_settings)
        return cls(rules, product, codes_of(items["item_name"]), is_best_seller)

    def lists(self, scored: Columns) -> Columns:
        """From rows of `user`, `item` and `score`. Here a user is whatever a list is for."""
        rows = rows_of(scored, self.rules.available[scored["item"]])
        rows = rows_of(rows, np.lexsort((-rows["score"], rows["user"])))
        longer = max(self.rules.top_k // LIST_LENGTH, 1)
        for group, most in (
            (self.product, MOST_OF_PRODUCT),
            (self.name, MOST_OF_NAME * longer),
            (self.is_best_seller, MOST_BEST_SELLERS * longer),
        ):
            own = group[rows["item"]]
            order, place = segments.order_by(rows["user"], own), np.empty(len(own), np.int32)
            place[order] = segments.positions(segments.run_starts(rows["user"][order], own[order]))
            rows = rows_of(rows, (own == 0) | (place < most))
        return self.rules.lists(np.unique(rows["user"]), rows)

    def for_cart(self, cart: Array, other_item: Array, scores: Array) -> Columns:
        """What to add, from the pairs of the cart's items: by the sum of its scores, and no
        variant of what is there."""
        item, place = np.unique(other_item, return_inverse=True)
        score = np.bincount(place, scores)
        is_variant = (self.product[item] > 0) & np.isin(self.product[item], self.product[cart])
        scored = {"user": np.zeros(len(item), np.int32), "item": item, "score": score}
        best = self.lists(rows_of(scored, ~is_variant & ~np.isin(item, cart)))
        return {name: best[name] for name in ("rank", "item", "score")}


StoredVariety = Annotated[Variety, MadeBy(Variety.of)]

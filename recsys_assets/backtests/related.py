"""Scores the related items and their baselines at one cut-off."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from recsys_assets.backtests.cutoffs import Cutoff, Scores
from recsys_assets.compute import sparse
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.segments import ratio, rows_of
from recsys_assets.methods.purchases.pairs import decay_weight
from recsys_assets.methods.ranking.signals import best_sellers
from recsys_assets.methods.related.orders import by_order, order_lines


def score_related(cut: Cutoff) -> Scores:
    """For each item of an order in the next week: the share of the order's other items that its
    list holds. A user's score is the mean over the items of an order, then over their orders."""
    facts, length = cut.run.facts, cut.run.store.settings.top_k
    past, coming, shape = order_lines(cut.past), order_lines(cut.hidden), (facts.items, facts.items)
    coming = rows_of(coming, coming["size"] > 1)
    ours = cut.run.table("related_items").arrays("item", "other_item")
    best = best_sellers(cut.run.table("item_signals").arrays())[:length]
    wanted, weighted = (
        np.unique(coming["item"]),
        by_order(past, facts.items, decay_weight(facts.last_day - past["day"], 120)),
    )
    lists = {
        "related": sparse.matrix(ours["item"], ours["other_item"], 1, shape),
        "shared orders": sparse.best_of_product(
            weighted.T.tocsr(),
            weighted,
            length,
            np.ones(facts.items),
            eye_array(facts.items, format="csr"),
        ),
        "best sellers": sparse.matrix(
            np.repeat(wanted, len(best)), np.tile(best, len(wanted)), 1, shape
        ),
    }
    held, size = by_order(coming, facts.items), coming["size"]
    orders = np.bincount(coming["user"], 1 / size, facts.users)

    def recall(listed: csr_array) -> Array:
        listed.data = (listed.indices != sparse.row_numbers(listed)).astype(np.float32)
        hits = sparse.dots(held, listed, coming["order"], coming["item"])
        return ratio(
            np.bincount(coming["user"], hits / np.minimum(size - 1, length) / size, facts.users),
            orders,
        )

    return {(method, "recall"): recall(listed) for method, listed in lists.items()}

"""Which items go with which, in three senses, from a sample of the users."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array, eye_array

from recsys_assets.compute import sparse
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.purchases.pairs import decay_weight
from recsys_assets.methods.ranking.past import Past
from recsys_assets.methods.ranking.signals import best_sellers, sales_signals

KINDS = ("together", "similar", "taste")
NEIGHBOURS = 48
MOST_PER_VISIT, MOST_PER_USER = 30, 60  # or a wholesale account would cost its size squared
VISIT_DAYS, MOST_CELLS = 365, 800_000
# EASE on more items than these found no more, and its cost grows with their cube.
EASE_ITEMS, EASE_NEIGHBOURS, EASE_RIDGE = 1000, 64, 200
SIMILAR_HALF_LIFE, TASTE_HALF_LIFE = 180, 60


@dataclass
class Neighbours:
    """Each item's nearest: by shared visits (`together`), by shared buyers (`similar`), and by what
    it says about a buyer that their other items do not (`taste`)."""

    by_kind: dict[str, csr_array]  # items by items

    @classmethod
    def of(cls, past: Past) -> Self:
        sample, listable = past.sample, past.catalogue.listable
        pairs, items = sample.pairs, len(listable)
        lines = rows_of(pairs.lines, pairs.lines["age"] < VISIT_DAYS)
        visits = sparse.matrix(
            lines["visit"],
            lines["item"],
            decay_weight(lines["age"], 180),
            (len(sample.visits["age"]), items),
        )
        buyers = sample.latest(items, SIMILAR_HALF_LIFE)
        leading = best_sellers(sales_signals(past.sales, sample.day, past.catalogue))[:EASE_ITEMS]
        return cls(
            {
                "together": _cosines(sparse.prune(visits, most=MOST_PER_VISIT), listable),
                "similar": _cosines(sparse.prune(buyers, most=MOST_PER_USER), listable),
                "taste": _ease(sample.latest(items, TASTE_HALF_LIFE), np.sort(leading)),
            }
        )

    @classmethod
    def from_columns(cls, pairs: Columns, items: int) -> Self:
        matrix = partial(sparse.matrix, pairs["item"], pairs["other_item"], shape=(items, items))
        return cls({kind: sparse.prune(matrix(pairs[kind])) for kind in KINDS})

    def to_columns(self) -> Columns:
        return sparse.side_by_side("item", "other_item", **self.by_kind)

    @cached_property
    def named_by(self) -> csr_array:
        """Items by the items that have them as neighbours, which favours the less known."""
        return (self.by_kind["together"] + self.by_kind["similar"]).T.tocsr()


def _cosines(baskets: csr_array, listable: Array) -> csr_array:
    """Shrunk where the items have few purchases."""
    if baskets.nnz > MOST_CELLS:  # then the latest are enough
        baskets = sparse.prune(
            baskets, least=np.quantile(baskets.data, 1 - MOST_CELLS / baskets.nnz)
        )
    norm = np.sqrt(np.bincount(baskets.indices, baskets.data**2, len(listable)) + 3)
    baskets.data /= norm[baskets.indices]
    itself = eye_array(len(listable), format="csr")
    return sparse.best_of_product(baskets.T.tocsr(), baskets, NEIGHBOURS, listable, itself)


def _ease(bought: csr_array, item: Array) -> csr_array:
    """Steck's EASE among these items: a ridge regression of each on the others, in closed form."""
    shape, among = (bought.shape[1], bought.shape[1]), bought[:, item]
    if len(item) < 2:
        return csr_array(shape, dtype=np.float32)
    gram = (among.T @ among).toarray() + EASE_RIDGE * np.eye(len(item), dtype=np.float32)
    inverse = linalg.inv(gram, check_finite=False)
    weights = np.maximum(-inverse / np.diag(inverse), 0)  # which also clears the diagonal
    best = sparse.prune(csr_array(weights), most=EASE_NEIGHBOURS)
    return sparse.matrix(item[sparse.row_numbers(best)], item[best.indices], best.data, shape)

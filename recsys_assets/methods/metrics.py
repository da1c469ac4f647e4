"""Scores for each user, and their means with bootstrap intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio, rows_of
from recsys_assets.methods.purchases.pairs import by_pair

LIST_LENGTH = 12
RESAMPLES = 300
ENOUGH_CASES = 30  # a score of fewer tells too little


@dataclass
class Truth:
    """The distinct items that each user, numbered from 0, went on to buy."""

    user: Array
    item: Array
    starts: Array

    @classmethod
    def of(cls, user: Array, item: Array, users: int) -> Self:
        pairs = by_pair({"user": user, "item": item})
        return cls(pairs.user, pairs.item, segments.starts_of(pairs.user, np.arange(users)))

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    def holds(self, user: Array, item: Array) -> Array:
        return segments.find(self.starts, self.item, user, item) >= 0

    def only(self, marked: Array) -> Truth:
        return Truth.of(self.user[marked], self.item[marked], len(self.sizes))

    def per_user(self, user: Array, values: Array | None = None) -> Array:
        return np.bincount(user, values, len(self.sizes))

    def hits(self, said: Columns) -> Columns:
        return rows_of(said, self.holds(said["user"], said["item"]))


# Each score is NaN for a user who bought nothing. Lists are distinct and sorted by user and rank.


def average_precision(lists: Columns, truth: Truth) -> Array:
    """Of each list's first twelve items."""
    hits = truth.hits(rows_of(lists, lists["rank"] <= LIST_LENGTH))
    so_far = segments.positions(segments.run_starts(hits["user"])) + 1
    return ratio(
        truth.per_user(hits["user"], so_far / hits["rank"]), np.minimum(truth.sizes, LIST_LENGTH)
    )


def ndcg(lists: Columns, truth: Truth, length: int = LIST_LENGTH) -> Array:
    hits, gain = truth.hits(lists), 1 / np.log2(np.arange(length) + 2)
    ideal = np.append(0, np.cumsum(gain))[np.minimum(truth.sizes, length)]
    return ratio(truth.per_user(hits["user"], gain[hits["rank"] - 1]), ideal)


def recall(said: Columns, truth: Truth) -> Array:
    return ratio(truth.per_user(truth.hits(said)["user"]), truth.sizes)


def precision(said: Columns, truth: Truth) -> Array:
    share = ratio(truth.per_user(truth.hits(said)["user"]), truth.per_user(said["user"]), 0)
    return segments.only(truth.sizes > 0, share)


def f1(said: Columns, truth: Truth) -> Array:
    hits = truth.per_user(truth.hits(said)["user"])
    return segments.only(
        truth.sizes > 0, ratio(2 * hits, truth.per_user(said["user"]) + truth.sizes)
    )


def calibration(probability: Array, happened: Array) -> list[dict[str, float]]:
    """Predicted against observed rates, in tenths of the probability."""
    tenth = np.minimum(probability * 10, 9).astype(int)
    return [
        {
            "predicted": float(probability[inside].mean(dtype=float)),
            "observed": float(happened[inside].mean()),
            "rows": int(inside.sum()),
        }
        for inside in (tenth == each for each in np.unique(tenth))
    ]


def estimate(
    scores: Array,
    seed: int,
    finish: Callable[[Array], Array] = np.asarray,
    minus: Array | None = None,
) -> dict[str, Any] | None:
    """The mean over cut-offs (rows) of the mean over users or items (columns), with a 95% interval.

    `finish` applies to each cut-off's mean, and `minus` gives a paired difference. Columns are
    resampled whole, since one user's weeks are not independent.
    """
    known = ~np.isnan(scores)
    if not known.any():
        return None
    cells = np.ix_(known.any(axis=1), known.any(axis=0))
    counted, columns = known[cells].astype(float), cells[1].size
    sides = [
        np.nan_to_num(side[cells]).astype(float) for side in (scores, minus) if side is not None
    ]

    def by_cutoff(weight: Array) -> Array:
        totals = counted @ weight
        own, *other = (finish((side @ weight)[totals > 0] / totals[totals > 0]) for side in sides)
        return own - sum(other)

    rng = np.random.default_rng(seed)
    draws = (
        np.bincount(rng.integers(columns, size=columns), minlength=columns)
        for _ in range(RESAMPLES)
    )
    low, high = np.quantile([by_cutoff(weight).mean() for weight in draws], [0.025, 0.975])
    means = by_cutoff(np.ones(columns))
    return {
        "mean": float(means.mean()),
        "low": float(low),
        "high": float(high),
        "cases": int(columns),
        "by_cutoff": means.tolist(),
    }

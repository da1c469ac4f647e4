"""Scores the baskets and their baselines at one cut-off."""

import numpy as np

from recsys_assets.backtests.cutoffs import Cutoff, Scores
from recsys_assets.backtests.units import score_demand
from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods import metrics
from recsys_assets.methods.metrics import Truth
from recsys_assets.methods.purchases.pairs import by_pair
from recsys_assets.methods.reorder.selection import NONE_ITEM, best_baskets, product_of_misses

THRESHOLD = 0.2


def score_baskets(cut: Cutoff) -> tuple[Scores, Array, Array]:
    """Also returns the visitors' candidates' probabilities, and which of them were bought."""
    baskets, chances = (cut.run.table(name).arrays() for name in ("baskets", "reorder_predictions"))
    users = cut.run.table("none_predictions").arrays("user")["user"]
    visit = rows_of(cut.hidden, cut.next_order)
    visitors = np.intersect1d(visit["user"], users)
    again = _or_none(rows_of(visit, cut.owned.holds(visit["user"], visit["item"])), visitors)
    truth = Truth.of(again["user"], again["item"], cut.run.facts.users)
    methods = {
        "reorder": baskets,
        "last order": _or_none(last_orders_reorders(cut), users),
        "threshold 0.2": _or_none(rows_of(chances, chances["probability"] > THRESHOLD), users),
        "None as product of misses": best_baskets(
            chances, users, product_of_misses(chances, users)
        ),
    }
    scores = {
        (method, metric.__name__): metric(said, truth)
        for method, said in methods.items()
        for metric in (metrics.f1, metrics.precision, metrics.recall)
    }
    chances = rows_of(chances, (truth.sizes > 0)[chances["user"]])
    return scores, chances["probability"], truth.holds(chances["user"], chances["item"])


def last_orders_reorders(cut: Cutoff) -> Columns:
    when = "day" if cut.run.facts.has_dates else "order_number"
    latest = np.zeros(cut.run.facts.users, np.int32)
    latest[cut.past["user"]] = cut.past[when]
    pairs = by_pair(cut.past)
    again = (pairs.last(when) == latest[pairs.user]) & (pairs.first(when) < pairs.last(when))
    return {"user": pairs.user[again], "item": pairs.item[again]}


def _or_none(rows: Columns, users: Array) -> Columns:
    empty = np.setdiff1d(users, rows["user"])
    return {
        "user": np.append(rows["user"], empty),
        "item": np.append(rows["item"], np.full(len(empty), NONE_ITEM)),
    }


def score_reorders(cut: Cutoff) -> Scores:
    """Without dates, demand is the reorders in the hidden orders."""
    items, again = cut.run.facts.items, cut.owned.holds(cut.hidden["user"], cut.hidden["item"])
    actual = segments.counts(cut.hidden["item"][again], items)
    baseline = ("last order", segments.counts(last_orders_reorders(cut)["item"], items))
    return score_demand(cut.run.table("demand").arrays(), actual, baseline)

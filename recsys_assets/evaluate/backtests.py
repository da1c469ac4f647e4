"""Scores each goal and its baselines at one cut-off. Keys are (method, metric)."""

import numpy as np

from recsys_assets import metrics
from recsys_assets.compute import segments
from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.evaluate.past import Cut
from recsys_assets.lists.rules import Rules
from recsys_assets.metrics import Truth
from recsys_assets.purchases.pairs import by_pair, rows_of
from recsys_assets.recommend.market import Market
from recsys_assets.recommend.shoppers import Shoppers
from recsys_assets.recommend.simple import METHODS, simple_lists
from recsys_assets.reorder.selection import NONE_ITEM, best_baskets, product_of_misses
from recsys_assets.storage import tables as t

Scores = dict[tuple[str, str], Array]
THRESHOLD = 0.2


def _owned(cut: Cut) -> Truth:
    return Truth.of(cut.past["user"], cut.past["item"], cut.run.ctx.facts.users)


def score_lists(cut: Cut) -> tuple[Scores, dict[str, float]]:
    """Also returns each method's share of the catalogue."""
    ctx, lists = cut.run.ctx, {"recommend": arrays(cut.run.get(t.RECOMMENDATIONS))}
    market, users = Market.stored(ctx), ctx.arrays(t.USERS, ["user", "age", "segment"])
    shoppers = Shoppers.of(users, cut.past, ctx.facts.last_day)
    for method in METHODS:
        if method == "trending":
            lists[method] = arrays(cut.run.get(t.TRENDING_LISTS))
        else:
            lists[method] = simple_lists(method, shoppers, market, Rules.of(ctx), False)

    truth = Truth.of(cut.hidden["user"], cut.hidden["item"], ctx.facts.users)
    is_repeat = _owned(cut).holds(truth.user, truth.item)
    scores = {("recommend", "candidate_recall"): metrics.recall(ctx.arrays(t.CANDIDATES), truth)}
    for method, said in lists.items():
        scores |= {
            (method, "map@12"): metrics.average_precision(said, truth),
            (method, "recall"): metrics.recall(said, truth),
            (method, "ndcg"): metrics.ndcg(said, truth),
        }
        for kind, part in (("repeat", truth.only(is_repeat)), ("new", truth.only(~is_repeat))):
            scores[method, f"map@12_{kind}"] = metrics.average_precision(said, part)
            scores[method, f"recall_{kind}"] = metrics.recall(said, part)
    sold = len(market.best_sellers) or 1
    return scores, {m: min(len(np.unique(said["item"])) / sold, 1) for m, said in lists.items()}


def score_baskets(cut: Cut) -> tuple[Scores, Array, Array]:
    """Also returns the visitors' candidates' probabilities, and which of them were bought."""
    baskets, ctx = arrays(cut.run.get(t.BASKETS)), cut.run.ctx
    chances, users = ctx.arrays(t.REORDER_PREDICTIONS), ctx.arrays(t.NONE_PREDICTIONS)["user"]
    visit = rows_of(cut.hidden, cut.next_order)
    visitors = np.intersect1d(visit["user"], users)
    again = _or_none(rows_of(visit, _owned(cut).holds(visit["user"], visit["item"])), visitors)
    truth = Truth.of(again["user"], again["item"], ctx.facts.users)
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


def last_orders_reorders(cut: Cut) -> Columns:
    when = "day" if cut.run.ctx.facts.has_dates else "order_number"
    latest = np.zeros(cut.run.ctx.facts.users, np.int32)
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


def score_demand(cut: Cut, actual: Array | None) -> Scores:
    """Without `actual` units, the forecast is of the reorders in the hidden orders."""
    forecast = arrays(cut.run.get(t.DEMAND))
    items, baseline = len(forecast["item"]), ("last week", forecast["recent_units"])
    if actual is None:
        again = _owned(cut).holds(cut.hidden["user"], cut.hidden["item"])
        actual = segments.counts(cut.hidden["item"][again], items)
        baseline = ("last order", segments.counts(last_orders_reorders(cut)["item"], items))
    inside = (forecast["low_units"] <= actual) & (actual <= forecast["high_units"])
    scores = {("demand", "within_range"): segments.only(forecast["expected_units"] >= 1, inside)}
    for method, expected in (("demand", forecast["expected_units"]), baseline):
        scores[method, "rmse"] = (expected - actual.astype(float)) ** 2
    return scores

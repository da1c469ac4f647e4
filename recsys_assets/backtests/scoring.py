"""Scores each goal and its baselines at one cut-off. Keys are (method, metric)."""

import numpy as np

from recsys_assets.backtests.cutoffs import Cutoff
from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods import metrics
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.methods.metrics import Truth
from recsys_assets.methods.purchases.pairs import by_pair
from recsys_assets.methods.recommend.histories import USER_COLUMNS, Histories
from recsys_assets.methods.recommend.shop_signals import ShopSignals
from recsys_assets.methods.recommend.simple import METHODS, simple_lists
from recsys_assets.methods.reorder.selection import NONE_ITEM, best_baskets, product_of_misses
from recsys_assets.steps.parameters import call

Scores = dict[tuple[str, str], Array]
THRESHOLD = 0.2
BEST_SELLERS = 10  # or the twentieth of the items that is expected to sell most


def _owned(cut: Cutoff) -> Truth:
    return Truth.of(cut.past["user"], cut.past["item"], cut.run.facts.users)


def score_lists(cut: Cutoff) -> tuple[Scores, dict[str, float]]:
    """Also returns each method's share of the catalogue."""
    table, facts, settings = cut.run.table, cut.run.facts, cut.run.store.settings
    lists = {"recommend": table("recommendations").arrays()}
    shop = call(ShopSignals.of, table, settings)
    histories = Histories.of(table("users").arrays(*USER_COLUMNS), cut.past, facts.last_day)
    rules = Rules.of(table("items").read(), table("unavailable").arrays(), settings)
    new_only = settings.new_items_only
    for method in METHODS:
        if method == "trending" and not new_only:
            lists[method] = table("trending_lists").arrays()
        else:
            lists[method] = simple_lists(method, histories, shop, rules, new_only)

    truth = Truth.of(cut.hidden["user"], cut.hidden["item"], facts.users)
    if new_only:  # such lists are not meant to foresee repeats
        truth = truth.only(~_owned(cut).holds(truth.user, truth.item))
    is_repeat = _owned(cut).holds(truth.user, truth.item)
    scores = {
        ("recommend", "candidate_recall"): metrics.recall(table("candidates").arrays(), truth)
    }
    for method, said in lists.items():
        scores |= {
            (method, "map@12"): metrics.average_precision(said, truth),
            (method, "recall"): metrics.recall(said, truth),
            (method, "ndcg"): metrics.ndcg(said, truth, settings.top_k),
        }
        for kind, part in (("repeat", truth.only(is_repeat)), ("new", truth.only(~is_repeat))):
            scores[method, f"map@12_{kind}"] = metrics.average_precision(said, part)
            scores[method, f"recall_{kind}"] = metrics.recall(said, part)
    sold = len(shop.best_sellers) or 1
    return scores, {m: min(len(np.unique(said["item"])) / sold, 1) for m, said in lists.items()}


def score_baskets(cut: Cutoff) -> tuple[Scores, Array, Array]:
    """Also returns the visitors' candidates' probabilities, and which of them were bought."""
    baskets, chances = (cut.run.table(name).arrays() for name in ("baskets", "reorder_predictions"))
    users = cut.run.table("none_predictions").arrays("user")["user"]
    visit = rows_of(cut.hidden, cut.next_order)
    visitors = np.intersect1d(visit["user"], users)
    again = _or_none(rows_of(visit, _owned(cut).holds(visit["user"], visit["item"])), visitors)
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
    items, again = cut.run.facts.items, _owned(cut).holds(cut.hidden["user"], cut.hidden["item"])
    actual = segments.counts(cut.hidden["item"][again], items)
    baseline = ("last order", segments.counts(last_orders_reorders(cut)["item"], items))
    return score_demand(cut.run.table("demand").arrays(), actual, baseline)


def score_demand(forecast: Columns, actual: Array, baseline: tuple[str, Array]) -> Scores:
    expected, actual = forecast["expected_units"], actual.astype(float)
    inside = (forecast["low_units"] <= actual) & (actual <= forecast["high_units"])
    is_best = (
        expected >= np.sort(expected)[-min(max(len(expected) // 20, BEST_SELLERS), len(expected))]
    )
    scores, known = {}, ~np.isnan(actual)
    is_best &= known
    for ending, among, in_range in (
        ("", known, known & (expected >= 1)),
        ("_best_sellers", is_best, is_best),
    ):
        scores["demand", f"within_range{ending}"] = segments.only(in_range, inside)
        for method, said in (("demand", expected), baseline):
            # Its mean is the forecast over the sales, less 1.
            excess = segments.ratio(said - actual, actual[among].sum() / max(among.sum(), 1))
            scores[method, f"bias{ending}"] = segments.only(among, excess)
    for method, said in (("demand", expected), baseline):
        scores[method, "rmse"] = (said - actual) ** 2
    return scores

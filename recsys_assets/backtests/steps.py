"""The table and the step of the goal `evaluate`: runs the cut-offs and sums up their scores."""

from collections import defaultdict
from typing import Annotated, Any

import numpy as np
import pyarrow as pa

from recsys_assets.backtests.baskets import score_baskets, score_reorders
from recsys_assets.backtests.customers import score_customers
from recsys_assets.backtests.cutoffs import Sample, Scores
from recsys_assets.backtests.lists import ListScores
from recsys_assets.backtests.related import score_related
from recsys_assets.backtests.results import SECTIONS, Metrics, kind_of
from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Columns
from recsys_assets.facts import Facts
from recsys_assets.methods import metrics
from recsys_assets.methods.customers.model import Target
from recsys_assets.methods.trending.scores import DECAY_SETTINGS
from recsys_assets.settings import Settings
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import step
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.table import Table

BACKTESTS = Table("backtests", "The scores of all methods at earlier cut-offs.", (), ("json",))
# What shapes the files that the shop sends. metrics.json repeats these.
SHIPPED = (
    "top_k",
    "max_per_category",
    "new_items_only",
    "chance_days",
    "value_days",
    "horizon_days",
    "lead_time_days",
    "review_days",
    "service_level",
)
BacktestSettings = Annotated[
    Settings,
    Only(
        "backtests",
        "backtest_purchases",
        "preset",
        "seed",
        "name_patterns",
        "lists",
        *SHIPPED,
        *DECAY_SETTINGS,
    ),
]


@step(BACKTESTS)
def backtests(
    purchases: LazyTable,
    orders: LazyTable,
    users: LazyTable,
    items: pa.Table,
    daily_sales: Columns,
    store_sales: Columns,
    stockouts: Columns,
    promotions: Columns,
    stock_levels: Annotated[Columns, Only("item", "lead_time_days", "pack_size", "min_order")],
    facts: Facts,
    *,
    settings: BacktestSettings,
    device: Device,
) -> dict[str, list[str]]:
    """Every goal, rebuilt in memory at earlier cut-offs and scored on what happened next."""
    sample = Sample(purchases, orders, users, items, daily_sales, facts, settings, device)
    result = _score_cutoffs(sample, facts, settings)
    if facts.has_dates:
        # These import XGBoost.
        from recsys_assets.backtests.forecasts import score_forecasts
        from recsys_assets.backtests.replay import replay_orders
        from recsys_assets.methods.demand.forecast import Shop

        shop = Shop(store_sales, codes_of(items["category"]), stockouts, promotions, facts)
        if forecasts := list(score_forecasts(shop, settings, device)):
            result["demand"] = _summarise(forecasts, *SECTIONS["demand"], settings.seed)
        result |= replay_orders(shop, stock_levels, settings, device)
    return {"json": [Metrics(result).to_json()]}


def _score_cutoffs(sample: Sample, facts: Facts, settings: Settings) -> dict[str, Any]:
    dated = facts.has_dates
    scores: dict[str, list[Scores]] = defaultdict(list)
    labels, coverages, probabilities, outcomes = [], [], [], []
    for back in range(settings.backtests, 0, -1):
        day = facts.last_day - 7 * back
        cut = (
            sample.until_day(day) if dated else sample.without_orders(back, f"{back} order(s) back")
        )
        if cut is None:
            continue
        labels.append(cut.label)
        if dated:
            lists = ListScores(cut)
            main, coverage = lists.recommend()
            scores["lists"].append(main)
            scores["discoveries"].append(lists.discover())
            scores["related"].append(score_related(cut))
            for name in settings.lists:
                scores[f"named/{name}"].append(lists.named(name))
            coverages.append(coverage)
        baskets, probability, happened = score_baskets(cut)
        scores["baskets"].append(baskets)
        probabilities.append(probability)
        outcomes.append(happened)
        if not dated:
            scores["demand"].append(score_reorders(cut))
    if dated and (of_customers := _score_customers(sample, facts, settings)):
        scores["customers"].append(of_customers)

    result: dict[str, Any] = {
        "cutoffs": labels,
        "sampled_users": len(sample.users),
        "users": facts.users,
        "settings": {name: getattr(settings, name) for name in SHIPPED},
    }
    result |= {
        name: _summarise(cuts, *SECTIONS[kind_of(name)], settings.seed)
        for name, cuts in scores.items()
    }
    for method, found in result.get("lists", {}).items():
        found["coverage"] = {"mean": float(np.mean([each[method] for each in coverages]))}
    if labels:
        result["calibration"] = metrics.calibration(
            np.concatenate(probabilities), np.concatenate(outcomes)
        )
    return result


def _score_customers(sample: Sample, facts: Facts, settings: Settings) -> Scores:
    """Each target at the latest cut-off that a whole horizon follows."""
    scores, cuts = Scores(), {}
    values = (Target("orders", settings.value_days), Target("spend", settings.value_days))
    for target in (Target("chance", settings.chance_days), *values):
        if target.days not in cuts:
            cuts[target.days] = sample.until_day(facts.last_day - target.days, target.days)
        if cut := cuts[target.days]:
            scores |= score_customers(cut, target)
    return scores


def _summarise(cuts: list[Scores], own: str, headline: str, seed: int) -> dict[str, Any]:
    table = {key: np.stack([cut[key] for cut in cuts]) for key in cuts[0]}
    result: dict[str, Any] = defaultdict(dict)
    for (method, metric), values in table.items():
        finish = np.sqrt if metric.endswith("rmse") else np.asarray
        result[method][metric] = metrics.estimate(values, seed, finish)
        if metric in (headline, "recall") and method != own:
            # Paired, so far tighter than the two intervals.
            result[method][f"{metric}_difference"] = metrics.estimate(
                table[own, metric], seed, finish, minus=values
            )
    return result

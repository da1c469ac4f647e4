"""The backtest stage: runs the cut-offs and sums up their scores."""

import json
from collections import defaultdict
from typing import Any

import numpy as np

from recsys_assets import metrics
from recsys_assets.evaluate import backtests as scoring
from recsys_assets.evaluate.backtests import Scores
from recsys_assets.evaluate.past import Sample
from recsys_assets.facts import to_date
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.stage import stage
from recsys_assets.purchases.sales_history import SalesHistory
from recsys_assets.storage.tables import BACKTESTS, DAILY_SALES, ITEMS, ORDERS, PURCHASES, USERS
from recsys_assets.trending.scores import DECAY_SETTINGS

SETTINGS = (
    "backtests",
    "backtest_purchases",
    "preset",
    "seed",
    "name_patterns",
    "min_score",
    *DECAY_SETTINGS,
)
# Each section's own method, and the metric on which it is held against the others.
SECTIONS = {
    "lists": ("recommend", "map@12"),
    "baskets": ("reorder", "f1"),
    "demand": ("demand", "rmse"),
}


@stage(BACKTESTS, reads=[PURCHASES, ORDERS, USERS, ITEMS, DAILY_SALES], settings=SETTINGS)
def backtests(ctx: Context) -> None:
    """Every goal, rebuilt in memory at earlier cut-offs and scored on what happened next."""
    ctx.write(BACKTESTS, {"json": [json.dumps(run_backtests(ctx), indent=2, allow_nan=False)]})


def run_backtests(ctx: Context) -> dict[str, Any]:
    sample, dated = Sample(ctx), ctx.facts.has_dates
    scores: dict[str, list[Scores]] = defaultdict(list)
    labels, coverages, probabilities, outcomes = [], [], [], []
    for back in range(ctx.settings.backtests, 0, -1):
        day = ctx.facts.last_day - 7 * back
        cut = (
            sample.until_day(day, str(to_date(day)))
            if dated
            else sample.without_orders(back, f"{back} order(s) back")
        )
        if cut is None:
            continue
        labels.append(cut.label)
        if dated:
            lists, coverage = scoring.score_lists(cut)
            scores["lists"].append(lists)
            coverages.append(coverage)
        baskets, probability, happened = scoring.score_baskets(cut)
        scores["baskets"].append(baskets)
        probabilities.append(probability)
        outcomes.append(happened)
        scores["demand"].append(
            scoring.score_demand(cut, _units_after(ctx, day) if dated else None)
        )

    result: dict[str, Any] = {
        "cutoffs": labels,
        "sampled_users": len(sample.users),
        "users": ctx.facts.users,
    }
    result |= {
        name: _summarise(cuts, *SECTIONS[name], ctx.settings.seed) for name, cuts in scores.items()
    }
    for method, found in result.get("lists", {}).items():
        found["coverage"] = {"mean": float(np.mean([each[method] for each in coverages]))}
    if labels:
        result["calibration"] = metrics.calibration(
            np.concatenate(probabilities), np.concatenate(outcomes)
        )
    return result


def _units_after(ctx: Context, day: int) -> np.ndarray:
    sales = SalesHistory(ctx.arrays(DAILY_SALES, ["item", "day", "units"]), ctx.facts.items)
    return sales.last_days("units", day + 7, 7)


def _summarise(cuts: list[Scores], own: str, headline: str, seed: int) -> dict[str, Any]:
    table = {key: np.stack([cut[key] for cut in cuts]) for key in cuts[0]}
    result: dict[str, Any] = defaultdict(dict)
    for (method, metric), values in table.items():
        finish = np.sqrt if metric == "rmse" else np.asarray
        result[method][metric] = metrics.estimate(values, seed, finish)
        if metric == headline and method != own:  # paired, so far tighter than the two intervals
            result[method][f"{metric}_difference"] = metrics.estimate(
                table[own, metric], seed, finish, minus=values
            )
    return result

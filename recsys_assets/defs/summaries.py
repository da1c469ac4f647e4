"""Scores and plots for single assets' pages. Dagster charts each number over the runs."""

from typing import Annotated

import numpy as np

from recsys_assets.backtests.results import SECTIONS, Metrics, kind_of
from recsys_assets.compute.kernel import Columns
from recsys_assets.defs.metadata import Metadata, plot
from recsys_assets.deliver.report import plots
from recsys_assets.facts import Facts
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.trending.scores import Decay
from recsys_assets.steps.parameters import Only


def sales_by_week(
    weekly_sales: Annotated[Columns, Only("week", "purchases")], facts: Facts, *, weeks: int
) -> Metadata:
    return plot(plots.sales_by_week(weekly_sales, facts, weeks=weeks))


def decay_curve(*, decay: Decay) -> Metadata:
    return plot(plots.decay_curve(settings=decay))


def of_ranker(ranker: Ensemble) -> Metadata:
    return _of_models(ranker, "held-out MAP@12")


def of_discovery_ranker(discovery_ranker: Ensemble) -> Metadata:
    return of_ranker(discovery_ranker)


def of_customer_model(customer_model: Ensemble) -> Metadata:
    return _of_models(customer_model, None)


def of_reorder_models(reorder_models: Ensemble) -> Metadata:
    return _of_models(reorder_models, "held-out log loss")


def of_none_models(none_models: Ensemble) -> Metadata:
    return _of_models(none_models, "held-out log loss")


def of_backtests(backtests: Metrics) -> Metadata:
    """All of our own scores, and each baseline's headline one."""
    scores = {
        f"{row['section']}: {row['metric']}, {row['method']}": row["mean"]
        for row in backtests.scores()
        if "mean" in row and {row["method"], row["metric"]} & set(SECTIONS[kind_of(row["section"])])
    }
    return {"cut-offs": len(backtests["cutoffs"]), **scores, **plot(plots.calibration(backtests))}


def _of_models(models: Ensemble, score: str | None) -> Metadata:
    result: Metadata = {"method": models.method, "models": len(models.members)}
    if models.note:
        result["note"] = models.note
    if members := models.members:
        result["trees"] = sum(each.booster.num_boosted_rounds() for each in members)
    if members and score:
        result[score] = float(np.sum([each.share * each.validation_score for each in members]))
    return result | plot(plots.importance(models))

"""The plots of single assets, shown in the Dagster UI and in the report."""

from collections import defaultdict
from typing import Annotated

import numpy as np
from markupsafe import Markup

from recsys_assets.backtests.results import Metrics
from recsys_assets.compute.kernel import Columns
from recsys_assets.deliver.report import charts
from recsys_assets.deliver.report.words import percent
from recsys_assets.facts import Facts, to_date
from recsys_assets.methods.metrics import ENOUGH_CASES
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.models.glossary import kind_in_words
from recsys_assets.methods.trending.scores import Decay, decay
from recsys_assets.steps.parameters import Only


def sales_by_week(
    weekly_sales: Annotated[Columns, Only("week", "purchases")], facts: Facts, *, weeks: int
) -> Markup:
    """Whole weeks only, since a part of one would look like a fall."""
    whole = (facts.last_day - facts.first_day + 1) // 7
    shown = np.arange(np.clip(whole, 1, weeks))[::-1]
    totals = np.bincount(weekly_sales["week"], weekly_sales["purchases"], len(shown))[shown]
    labels = [f"{to_date(facts.last_day - 7 * week):%d %b %y}" for week in shown]
    return charts.columns(labels, totals, "Week ending", "Purchases")


def decay_curve(*, settings: Decay) -> Markup:
    weights = decay(settings)[:121]
    return charts.curve(np.arange(len(weights)), weights, "Age in days", "Weight of a purchase")


def drivers(models: Ensemble) -> dict[str, float]:
    """The ten kinds of feature that count most, with their shares."""
    gains: dict[str, float] = defaultdict(float)
    for name, gain in models.importance().items():
        gains[kind_in_words(name)] += gain
    return dict(sorted(gains.items(), key=lambda pair: -pair[1])[:10])


def importance(models: Ensemble) -> Markup | None:
    best = drivers(models)
    return charts.bars(list(best), list(best.values()), percent, width=640) if best else None


def calibration(backtests: Metrics) -> Markup | None:
    bins = [each for each in backtests.get("calibration", []) if each["rows"] >= ENOUGH_CASES]
    if len(bins) < 2:
        return None
    predicted, observed = ([each[name] for each in bins] for name in ("predicted", "observed"))
    return charts.curve(
        predicted, observed, "Chance that we gave", "Share bought", percent, ideal=True
    )

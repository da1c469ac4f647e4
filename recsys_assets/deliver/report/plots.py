"""The plots of single assets, shown in the Dagster UI and in the report."""

from collections import defaultdict
from typing import Annotated

import numpy as np
from markupsafe import Markup

from recsys_assets.backtests.steps import Metrics
from recsys_assets.compute.kernel import Columns
from recsys_assets.deliver.report import charts
from recsys_assets.facts import Facts, to_date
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
    return charts.columns(labels, totals, "Purchases in the week ending")


def decay_curve(*, settings: Decay) -> Markup:
    weights = decay(settings)[:121]
    return charts.curve(
        np.arange(len(weights)), weights, "Weight of a purchase, by its age in days"
    )


def importance(models: Ensemble) -> Markup | None:
    gains: dict[str, float] = defaultdict(float)
    for name, gain in models.importance().items():
        gains[kind_in_words(name)] += gain
    best = sorted(gains, key=lambda words: -gains[words])[:10]
    return charts.bars(best, [gains[words] for words in best], charts.percent) if best else None


def calibration(backtests: Metrics) -> Markup | None:
    bins = backtests.get("calibration")
    if not bins:
        return None
    predicted, observed = ([each[name] for each in bins] for name in ("predicted", "observed"))
    return charts.curve(
        predicted, observed, "Share bought, by predicted chance", charts.percent, ideal=True
    )

"""The plots of single assets, shown in the Dagster UI and in the report."""

import json
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
from markupsafe import Markup

from recsys_assets.facts import to_date
from recsys_assets.models.ensemble import Ensemble
from recsys_assets.models.feature_words import kind_in_words
from recsys_assets.pipeline.context import Context
from recsys_assets.report import charts
from recsys_assets.storage import tables as t
from recsys_assets.storage.table import Table
from recsys_assets.trending.scores import decay


def weekly_sales(ctx: Context) -> Markup:
    """Whole weeks only, since a part of one would look like a fall."""
    facts, sales = ctx.facts, ctx.arrays(t.WEEKLY_SALES, ["week", "purchases"])
    whole = (facts.last_day - facts.first_day + 1) // 7
    weeks = np.arange(np.clip(whole, 1, ctx.settings.weeks))[::-1]
    totals = np.bincount(sales["week"], sales["purchases"], len(weeks))[weeks]
    labels = [f"{to_date(facts.last_day - 7 * week):%d %b %y}" for week in weeks]
    return charts.columns(labels, totals, "Purchases in the week ending")


def decay_curve(ctx: Context) -> Markup:
    weights = decay(ctx.settings)[:121]
    return charts.curve(
        np.arange(len(weights)), weights, "Weight of a purchase, by its age in days"
    )


def importance(ctx: Context, table: Table) -> Markup | None:
    gains: dict[str, float] = defaultdict(float)
    for name, gain in Ensemble.read(ctx, table).importance().items():
        gains[kind_in_words(name)] += gain
    best = sorted(gains, key=lambda words: -gains[words])[:10]
    return charts.bars(best, [gains[words] for words in best], charts.percent) if best else None


def calibration(ctx: Context) -> Markup | None:
    bins = json.loads(ctx.read(t.BACKTESTS)["json"][0].as_py()).get("calibration")
    if not bins:
        return None
    predicted, observed = ([each[name] for each in bins] for name in ("predicted", "observed"))
    return charts.curve(
        predicted, observed, "Share bought, by predicted chance", charts.percent, ideal=True
    )


PLOTS: dict[Table, Callable[[Context], Markup | None]] = {
    t.WEEKLY_SALES: weekly_sales,
    t.PURCHASE_SCORES: decay_curve,
    t.BACKTESTS: calibration,
    **{
        models: partial(importance, table=models)
        for models in (t.RANKER, t.REORDER_MODELS, t.NONE_MODELS)
    },
}

"""What the weeks up to an origin say about a target week after it."""

from dataclasses import dataclass

import numpy as np

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import only, ratio, rows_of
from recsys_assets.methods.demand.history import History
from recsys_assets.methods.demand.level import HALF_LIVES, YEAR, level_weights
from recsys_assets.methods.demand.promotions import Promotions
from recsys_assets.methods.demand.seasons import Groups, Seasons

SMALL = 0.1  # units a week; it keeps ratios of slow sellers in bounds
GONE_WEEKS, GONE_ORDERS = 13, 4  # a series is gone if silent so long, while so many were due
PRIOR_WEEKS = 2  # of sales as steady as chance allows, or of promotions with the usual lift


@dataclass
class Rows:
    """One for each series and target week."""

    level: Array  # units a week, without promotions
    seasons: Columns  # what each one would add to the level
    factor: Array  # for promotions and trading time
    dispersion: Array  # the variance of the series' recent weeks over their mean
    features: Columns


class Signals:
    def __init__(self, history: History, category: Array, promotions: Promotions) -> None:
        """`category` is by series."""
        self.history, self.promotions = history, promotions
        units, everything = history.units, np.arange(len(history))
        if promotions.features:
            units = units / (1 + promotions.added(everything, slice(history.weeks)))
        self.seasons = Seasons(units, history.on_sale, history.item, category)
        self.latest_share = {
            days: ratio(latest.sum(axis=0), history.units.sum(axis=0), 0)
            for days, latest in history.latest_units.items()
        }

    def rows(self, origin: int, series: Array, of_series: Array, ahead: Array) -> Rows:
        """Row n is about `series[of_series[n]]`, `ahead[n]` weeks after the week after the
        origin."""
        history, target = self.history, origin + 1 + ahead
        state = rows_of(self._state(origin, series), of_series)
        level, dispersion, response = (
            state.pop(name) for name in ("level", "dispersion", "response")
        )
        series, factor = series[of_series], history.trading(target)
        features = state | {"usual": level, "dispersion": dispersion, "weeks_ahead": ahead}
        features["day_of_month"] = _day_of_month(history.week_end(target))
        seasons: Columns = {}
        if history.weeks >= YEAR - 2:
            seasons, more = self.seasons.changes(series, origin, target, level)
            features |= more
        if self.promotions.features:
            added = self.promotions.added(series, target)
            factor = factor * (1 + np.maximum(added * response, -0.5))
            features |= {
                name: cells[series, target] for name, cells in self.promotions.features.items()
            }
            features |= {"promoted": added, "response": response}
            features["promoted_before"] = self.promotions.added(series, target - 1)
        return Rows(level, seasons, factor, dispersion, features)

    def _state(self, origin: int, series: Array) -> Columns:
        history, window = self.history, slice(max(origin + 1 - YEAR, 0), origin + 1)
        sold, on_sale = history.units[series, window], history.on_sale[series, window]
        units = sold
        state: Columns = {"response": np.ones(len(series), np.float32)}
        if self.promotions.features:
            units, state = self._without_promotions(
                sold, on_sale, self.promotions.added(series, window)
            )
        weights = level_weights(sold.shape[1])
        means = ratio(units @ weights, on_sale @ weights, 0)
        level = means.mean(axis=1)
        selling = sold[:, ::-1] > 0
        silent = (on_sale[:, ::-1] * ~np.logical_or.accumulate(selling, axis=1)).sum(axis=1)
        due = level * silent / np.minimum(history.units_per_order[series], 2)
        level[(silent >= GONE_WEEKS) & (due >= GONE_ORDERS)] = 0
        scale = level + SMALL
        # What a gap or a stockout hides was probably the usual.
        filled = (units + (1 - on_sale) * level[:, None])[:, ::-1]
        state |= {
            "level": level,
            "dispersion": _dispersion(
                filled[:, :26], on_sale[:, ::-1][:, :26], history.units_per_order[series]
            ),
            "units_per_order": history.units_per_order[series],
            "weeks_on_sale": np.minimum(on_sale.sum(axis=1), 13),
            "in_stock_lately": on_sale[:, -4:].mean(axis=1),
            "weeks_unsold": only(selling.sum(axis=1) > 0, selling.argmax(axis=1)),
            "weeks_with_a_sale": selling[:, :8].sum(axis=1),
            "share_with_a_sale": ratio(selling.sum(axis=1), on_sale.sum(axis=1)),
            "mean_of_year": ratio(units.sum(axis=1), on_sale.sum(axis=1)) / scale,
            "mean_when_selling": ratio(units[:, -26:].sum(axis=1), selling[:, :26].sum(axis=1))
            / scale,
            "peak": filled[:, :13].max(axis=1) / scale,
            "median": np.median(filled[:, :9], axis=1) / scale,
            **{f"mean_{life}": means[:, at] / scale for at, life in enumerate(HALF_LIVES)},
            **{
                f"week_{back}": filled[:, min(back, filled.shape[1] - 1)] / scale
                for back in range(4)
            },
        }
        for days, latest in history.latest_units.items():
            expected = level * self.latest_share[days][origin]
            state[f"last_{days}_days"] = (latest[series, origin] + 0.5) / (expected + 0.5)
        if history.prices is not None:
            state |= _prices(history.prices[series, max(origin - 12, 0) : origin + 1])
        shop = _trend(self.seasons.groups["shop"], series, window)
        for name in ("category", "item"):
            state[f"{name}_trend"] = _trend(self.seasons.groups[name], series, window) / shop
        return state

    def _without_promotions(
        self, sold: Array, on_sale: Array, added: Array
    ) -> tuple[Array, Columns]:
        """Also finds how strongly each series responds, where 1 is as the whole shop does."""
        promoted = added != 0
        plain = ratio((sold * ~promoted).sum(axis=1), (on_sale * ~promoted).sum(axis=1))
        extra = ((sold - plain[:, None] * on_sale) * promoted).sum(axis=1)
        prior = PRIOR_WEEKS * (1 + plain)
        response = (extra + prior) / (plain * np.abs(added * on_sale).sum(axis=1) + prior)
        response = np.clip(np.nan_to_num(response, nan=1), 0, 5)
        units = sold / (1 + np.maximum(added * response[:, None], -0.5))
        when_promoted = ratio((sold * promoted).sum(axis=1), (on_sale * promoted).sum(axis=1))
        return units, {
            "response": response,
            "units_when_promoted": when_promoted,
            "units_otherwise": plain,
            "promoted_now": added[:, -1],
            "promoted_lately": added[:, -8:].mean(axis=1),
            "weeks_promoted": ratio(promoted.sum(axis=1), on_sale.sum(axis=1)),
        }


def _dispersion(weekly: Array, on_sale: Array, units_per_order: Array) -> Array:
    """From the steps between weeks, so that a trend or a season does not pass for noise."""
    known = np.minimum(on_sale[:, 1:], on_sale[:, :-1])
    variance = (np.diff(weekly, axis=1) ** 2 * known).sum(axis=1) / 2
    units = ((weekly[:, 1:] + weekly[:, :-1]) * known).sum(axis=1) / 2
    prior = PRIOR_WEEKS * (1 + weekly.mean(axis=1))
    return (variance + prior * np.minimum(units_per_order, 2)) / (units + prior)


def _prices(weekly: Array) -> Columns:
    known = ~np.isnan(weekly)
    usual = ratio(np.nansum(weekly, axis=1), known.sum(axis=1))
    return {
        "price": usual,
        "price_now": weekly[:, -1] / usual,
        "price_before": weekly[:, max(weekly.shape[1] - 2, 0)] / usual,
    }


def _trend(groups: Groups, series: Array, window: slice) -> Array:
    """The group's latest weeks against its longer mean."""
    own, row = np.unique(groups.of_series[series], return_inverse=True)
    units, known = groups.units[own, window], groups.known[own, window]
    weights = level_weights(units.shape[1])
    means = ratio((units * known) @ weights, known @ weights, 0) + 1
    return (means[:, 0] / means[:, -1])[row]


def _day_of_month(day: Array) -> Array:
    """Wages and benefits come on fixed days."""
    dates = day.astype("datetime64[D]")
    return (dates - dates.astype("datetime64[M]")).astype(int)

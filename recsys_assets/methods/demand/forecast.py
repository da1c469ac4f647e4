"""Forecasts from item sales, which unlike baskets include guests and first purchases."""

import math

import numpy as np
import xgboost
from scipy import stats

from recsys_assets.compute import segments
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.compute.threads import thread_count, thread_map
from recsys_assets.facts import Facts
from recsys_assets.methods.demand import signals
from recsys_assets.methods.demand.bulk import without_bulk_orders
from recsys_assets.methods.demand.calendar import Calendar
from recsys_assets.methods.models.inputs import Inputs
from recsys_assets.methods.purchases.sales_history import SalesHistory

MOST_WEEKS, LEAST_WEEKS, WARM_UP_DAYS = 26, 4, 28
LEAST_ROWS, ROWS_PER_WEEK = 2_000, 12_000
ROWS_PER_BAND = 15
ROUNDS = 150
PARAMETERS = {
    "objective": "count:poisson",
    "eta": 0.1,
    "max_depth": 5,
    "min_child_weight": 100,
    "colsample_bytree": 0.7,
    "lambda": 50,
}


def forecast(
    daily: Columns, category: Array, facts: Facts, horizon: int, seed: int, device: Device
) -> Columns:
    """XGBoost learns by what factor sales differ from a weighted mean of the past weeks."""
    starts = segments.starts_of(daily["item"], np.arange(facts.items))
    units = {"units": without_bulk_orders(daily, starts), "sold": daily["units"]}
    sales, day = (
        SalesHistory(daily | units, facts.items),
        signals.last_complete_day(daily, facts.last_day),
    )
    calendar = Calendar.of(daily, day)

    def features_on(day: int, start: int) -> Columns:
        usual, features = signals.signals(sales, calendar, day, category)
        return features | {"base": usual * calendar.weeks(start, start + horizon)}

    def training_rows(day: int) -> Columns:
        rows = features_on(day, day) | {"actual": sales.last_days("units", day + horizon, horizon)}
        # Slow sellers are most of the rows and little of the error, so they are downsampled.
        lines = rows["base"] / np.fmax(rows["units_per_purchase"], 1)
        kept = np.minimum(np.sqrt(lines) * ROWS_PER_WEEK / max(np.sqrt(lines).sum(), 1), 1)
        rows["weight"] = 1 / np.fmax(rows["units_per_purchase"], 1)
        return rows_of(rows, np.random.default_rng([seed, abs(day)]).random(len(kept)) < kept)

    latest = day - 7 * math.ceil(horizon / 7)  # whole weeks back, so the weekday stays the same
    days = range(latest, facts.first_day + WARM_UP_DAYS - 2, -7)[:MOST_WEEKS]
    weeks, now = thread_map(training_rows, days), features_on(day, facts.last_day)
    past = {
        name: np.concatenate([np.empty(0), *(rows[name] for rows in weeks)])
        for name in (*now, "actual", "weight")
    }
    method, expected, fitted = "weighted mean", now["base"], past["base"]
    if len(weeks) >= LEAST_WEEKS and len(fitted) >= LEAST_ROWS:
        method = "weighted mean, corrected by XGBoost"
        expected, fitted = _correct(past, now, seed, device)
    low, high = likely_range(expected, _dispersion(expected, fitted, past["actual"]))
    stopped = signals.stopped_selling(sales, calendar, facts.last_day)
    return {
        "expected_units": expected,
        "low_units": np.where(stopped, 0, low),  # it may never come back
        "high_units": high,
        "recent_units": sales.last_days("sold", day, horizon),
        "stopped_selling": stopped,
        "method": np.full(sales.items, method),
    }


def _correct(past: Columns, now: Columns, seed: int, device: Device) -> tuple[Array, Array]:
    names = [name for name in now if name != "base"]
    old, new = (Inputs(rows).matrix(names) for rows in (past, now))
    data = xgboost.QuantileDMatrix(
        old,
        past["actual"],
        weight=past["weight"],
        base_margin=np.log(past["base"]),
        max_bin=64,
        nthread=thread_count(),
    )
    settings = PARAMETERS | {
        "seed": seed,
        "device": device.name,
        "nthread": thread_count(),
        "max_bin": 64,
        "base_score": 1,
    }
    booster = xgboost.train(settings, data, ROUNDS)
    return now["base"] * booster.inplace_predict(new), past["base"] * booster.inplace_predict(old)


def _dispersion(expected: Array, past_expected: Array, past_actual: Array) -> Array:
    """Variance over mean, as it was in past weeks for forecasts of each size."""
    band = np.floor(np.log2(np.maximum(past_expected, 0.1)))
    points = []
    for rows in (band == each for each in np.unique(band)):
        if rows.sum() >= ROWS_PER_BAND:
            errors = (past_actual[rows] - past_expected[rows]) ** 2 / past_expected[rows]
            # A few wild weeks would otherwise widen every item's range.
            points.append(
                (past_expected[rows].mean(), np.minimum(errors, np.quantile(errors, 0.97)).mean())
            )
    if not points:
        return 1.5 + 0.05 * expected
    sizes, ratios = np.array(points).T
    return np.interp(expected, sizes, ratios)


def likely_range(expected: Array, dispersion: Array | float) -> tuple[Array, Array]:
    """The 10% and 90% points of a negative binomial, widened if need be to hold the mean."""
    mean, p = np.maximum(expected.astype(float), 1e-9), 1 / np.maximum(dispersion, 1.001)
    low, high = (stats.nbinom.ppf(share, mean * p / (1 - p), p) for share in (0.1, 0.9))
    return np.minimum(low, expected), np.maximum(high, expected)

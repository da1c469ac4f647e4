"""What an item's sales up to a day say about the days after it."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio
from recsys_assets.methods.demand.calendar import Calendar
from recsys_assets.methods.purchases.sales_history import SalesHistory

WEEKS = 26
HALF_LIVES = (1, 3, 10)  # weeks
LEAST_UNITS = 5
COMPLETE_SHARE = 0.8
STOPPED_DAYS = 91  # after that, an item counts as gone


def last_complete_day(sales: Columns, last_day: int) -> int:
    """An export made at noon holds half a day. Leaving out a merely quiet day costs little."""
    age = last_day - sales["day"]
    recent = age <= 28
    by_age = np.bincount(age[recent], sales["purchases"][recent], 29)
    same_weekday = by_age[7 : age.max() + 1 : 7]
    usual = same_weekday if len(same_weekday) else by_age[1 : age.max() + 1]
    return last_day - bool(len(usual) and by_age[0] < COMPLETE_SHARE * np.median(usual))


def weighted_mean(weekly: Array, on_sale: Array, half_life: float) -> Array:
    """Units a week, over the trading time in which each item was on sale."""
    weight = 0.5 ** (np.arange(WEEKS) / half_life)
    return ratio(weight @ weekly, weight @ on_sale, 0)


def _time_on_sale(sales: SalesHistory, calendar: Calendar, day: int) -> Array:
    """Weeks by items. One early sale says little of the pace, so it counts as a week's."""
    age, ends = np.nan_to_num(sales.ages(day)[0]).astype(int), day - 7 * np.arange(WEEKS)[:, None]
    has_pace = (sales.ends(day) - sales.starts > 1) & (
        sales.last_days("units", day, 7) >= LEAST_UNITS
    )
    launch = day - np.where(has_pace, age, np.maximum(age, 6))
    return np.maximum(calendar.weeks(np.maximum(ends - 7, launch - 1), ends), 0)


def signals(
    sales: SalesHistory, calendar: Calendar, day: int, category: Array
) -> tuple[Array, Columns]:
    """Each item's usual units a week, and the features that say how the future may differ."""
    weekly, on_sale = sales.weekly("units", day, WEEKS), _time_on_sale(sales, calendar, day)
    (first, last), now = sales.ages(day), sales.ends(day)
    means = {half_life: weighted_mean(weekly, on_sale, half_life) for half_life in HALF_LIVES}
    usual = (means[1] + means[3] + means[10]) / 3
    ends = day - 7 * np.arange(WEEKS)
    # What a gap in the data hides was probably the usual.
    weekly = weekly + (1 - calendar.weeks(ends - 7, ends))[:, None] * usual * (
        on_sale.cumsum(0) < on_sale.sum(0)
    )
    scale = usual + 0.1
    since = {days: sales.ends(day - days) for days in (1, 2, 4, 7, 91)}
    usual_price = sales.price(since[91], now)
    category_lift = ratio(np.bincount(category, weekly[0]), np.bincount(category, usual))[category]
    features = {
        "usual": usual,
        "days_on_sale": np.minimum(first, 7 * 8),
        "days_unsold": last,
        "weeks_with_a_sale": (weekly[:8] > 0).sum(axis=0),
        "peak": weekly[:13].max(axis=0) / scale,
        "median": np.median(weekly[:9], axis=0) / scale,
        "units_per_purchase": ratio(
            sales.between("units", since[91], now), sales.between("purchases", since[91], now)
        ),
        "category_lift": segments.only(
            category > 0,
            ratio(category_lift, ratio(weekly[0].sum(keepdims=True), usual.sum(keepdims=True))),
        ),
        **{f"mean_{half_life}": mean / scale for half_life, mean in means.items()},
        **{f"week_{week}": weekly[week] / scale for week in range(4)},
        **{f"price_{days}": ratio(sales.price(since[days], now), usual_price) for days in (2, 7)},
    }
    for days in (1, 2, 4):
        units = sales.between("units", since[days], now)
        features[f"last_{days}_days"] = (units + 0.5) / (
            usual * units.sum() / max(usual.sum(), 1e-9) + 0.5
        )
    return usual, features


def stopped_selling(sales: SalesHistory, calendar: Calendar, day: int) -> Array:
    """Sold in four weeks running up to its last sale, and has been silent since for so long that
    five purchases were to be expected: perhaps out of stock."""
    silent = np.nan_to_num(sales.ages(day)[1]).astype(int)
    weekly = sales.weekly("purchases", day - silent, 5)
    due = np.median(weekly, axis=0) * calendar.weeks(day - silent, day)
    return (weekly[:4] > 0).all(axis=0) & (silent >= 3) & (silent <= STOPPED_DAYS) & (due >= 5)

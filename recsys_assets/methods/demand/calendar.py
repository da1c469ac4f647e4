"""When the shop trades. Time counts in trading weeks, so a closure is no fall in demand."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.errors import InputError
from recsys_assets.facts import weekday

RECENT_DAYS = 13 * 7  # of sales; opening days change now and then
PRIOR_PURCHASES = 30  # so that a small shop's weekdays do not differ by chance
BUSY_DAY = 20  # purchases
UNLIKELY = 0.01
COMPLETE_SHARE = 0.8
WEEKLY_SHARE = 0.9  # of the rows on one weekday, in a log of weekly totals
MONDAY = 1


@dataclass
class Calendar:
    first_day: int
    last_day: int  # the forecast starts after it
    unknown: Array  # marks each day, from the first, that lies in an unusual gap
    shares: Array  # of a week's sales, by weekday; 0 for one that never sells
    is_weekly: bool = False  # whether the log holds weekly totals

    @classmethod
    def of(cls, sales: Columns, last_day: int, has_users: bool) -> Self:
        first_day = int(sales["day"].min(initial=last_day))
        purchases = np.bincount(
            sales["day"] - first_day, sales["purchases"], last_day - first_day + 1
        )
        weekdays = weekday(first_day + np.arange(len(purchases)))
        is_open = _open_weekdays(purchases, weekdays)
        unknown = _unusual_gaps(purchases, is_open[weekdays])
        selling = np.flatnonzero(purchases)
        if not has_users and len(selling) > 3 and np.diff(selling).min() > 7:
            raise InputError(
                "The log has no customers and never two dates within a week, as totals by month "
                "have. Demand needs totals by day or week."
            )
        on_one_weekday = purchases[::-7]
        is_weekly = on_one_weekday.sum() >= WEEKLY_SHARE * purchases.sum()
        if not has_users and is_weekly and np.count_nonzero(on_one_weekday) > 1:
            return cls._of_weekly_totals(on_one_weekday[::-1], last_day)
        unknown[-1] = _ends_early(purchases)
        recent = np.flatnonzero(~unknown)[-2 * RECENT_DAYS :]
        seen, sold = (np.bincount(weekdays[recent], each, 7) for each in (None, purchases[recent]))
        usual = max(sold.sum(), 1) / max(seen[is_open].sum(), 1)
        rates = is_open * (sold + PRIOR_PURCHASES) / (seen + PRIOR_PURCHASES / usual)
        return cls(first_day, last_day, unknown, rates / rates.sum())

    @classmethod
    def _of_weekly_totals(cls, purchases: Array, last_day: int) -> Self:
        """A week's total is dated on its last day, or on its first if that is a Monday."""
        end, by_day = (
            last_day + 6 * (weekday(last_day) == MONDAY),
            np.kron(purchases, [1] + [0] * 6),
        )
        unknown = np.repeat(_unusual_gaps(by_day, np.arange(len(by_day)) % 7 == 0)[::7], 7)
        return cls(end + 1 - len(unknown), end, unknown, np.full(7, 1 / 7), True)

    def weeks(self, after: int | Array, until: int | Array) -> Array:
        """The trading time of the days after the one, up to and including the other."""
        return self._elapsed(np.asarray(until)) - self._elapsed(np.asarray(after))

    def gaps(self) -> list[tuple[int, int]]:
        """The first and last day of each."""
        edges = np.flatnonzero(np.diff(self.unknown, prepend=False, append=False)) + self.first_day
        return [(int(start), int(end) - 1) for start, end in edges.reshape(-1, 2)]

    def _elapsed(self, day: Array) -> Array:
        days = np.maximum(day - self.first_day + 1, 0)
        from_first = np.roll(self.shares, -weekday(self.first_day))
        lost = np.append(0, np.cumsum(self.unknown * np.resize(from_first, len(self.unknown))))
        whole = days // 7 + np.append(0, np.cumsum(from_first))[days % 7]
        return whole - lost[np.minimum(days, len(self.unknown))]


def closures(sales: Columns, calendar: Calendar) -> Iterator[tuple[int, int, int]]:
    """The store, first and last day of each week or more in which one store alone sold nothing."""
    stores, days = int(sales["store"].max()) + 1, len(calendar.unknown)
    if stores < 2 or calendar.is_weekly:  # a small store's weekly totals have true zeros
        return
    cell = (sales["store"].astype(np.int64) + 1) * days + sales["day"] - calendar.first_day
    by_store = np.bincount(cell, sales["purchases"], (stores + 1) * days).reshape(-1, days)[1:]
    weekdays = weekday(calendar.first_day + np.arange(days))
    for store, purchases in enumerate(by_store):
        unknown = _unusual_gaps(purchases, _open_weekdays(purchases, weekdays)[weekdays])
        gaps = replace(calendar, unknown=unknown).gaps()
        yield from ((store, start, end) for start, end in gaps if end - start >= 6)


def _ends_early(purchases: Array) -> bool:
    """An export made at noon holds half a day. Leaving out a merely quiet day costs little."""
    latest, earlier = purchases[-1], purchases[-2::-1][:28]
    usual = earlier[6::7] if len(earlier) >= 7 else earlier
    return bool(len(usual) and latest < COMPLETE_SHARE * np.median(usual))


def _open_weekdays(purchases: Array, weekdays: Array) -> Array:
    """A weekday is closed if, beside the others, it cannot have sold nothing by chance."""
    weeks = np.arange(len(purchases))[::-1] // 7
    recent = np.flatnonzero(np.isin(weeks, weeks[purchases > 0]))[-RECENT_DAYS:]
    seen, selling = (
        np.bincount(weekdays[recent], each, 7) for each in (None, purchases[recent] > 0)
    )
    if not selling.any():
        return np.ones(7, bool)
    chance = selling.sum() / (seen[selling > 0].sum() + 1)
    return (selling > 0) | ((1 - chance) ** seen > UNLIKELY)


def _unusual_gaps(purchases: Array, is_open: Array) -> Array:
    unknown, selling = np.zeros(len(purchases), bool), np.flatnonzero(purchases)
    gaps = np.diff(np.cumsum(is_open)[selling])  # in open days
    if len(gaps) < 3:
        return unknown
    usual = max(np.quantile(gaps, 0.9, method="lower"), 1)
    # Where nearly every open day sells, even one that does not is unusual.
    is_steady = np.median(purchases[selling]) >= BUSY_DAY or np.mean(gaps <= 1) >= 0.97
    missing = (gaps > 1) & (is_steady | (np.diff(selling) > 7)) if usual == 1 else False
    for at in np.flatnonzero(missing | (gaps > 3 * usual)):
        unknown[selling[at] + 1 : selling[at + 1]] = True
    return unknown

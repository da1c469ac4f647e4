"""The sales of each series, which is an item in a store, week by week."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.methods.demand.bulk import bulk_orders
from recsys_assets.methods.demand.calendar import Calendar

MOST_WEEKS = 3 * 52 + 8
LAST_DAYS = (2, 4)  # of each week, which hold the latest news
LEAST_UNITS = 5  # for a new item's first days to show its pace
LEAST_ON_SALE = 0.1  # of a week; any less says nothing


class History:
    """Its matrices are series by weeks, the oldest week first. The last ends on the last day."""

    def __init__(
        self, sales: Columns, calendar: Calendar, last_day: int, promotions: Columns
    ) -> None:
        self.sales, self.calendar = sales, calendar
        self.starts = segments.run_starts(sales["item"], sales["store"])
        self.item, self.store = (sales[name][self.starts[:-1]] for name in ("item", "store"))
        self.weeks = min(-(-(calendar.last_day - calendar.first_day + 1) // 7), MOST_WEEKS)
        self.age = last_day - sales["day"]  # of each row, in days
        # Rows from before the first week, or from a day that is not over, go to a spare column.
        week = np.maximum(self.weeks - self.age // 7, 0) * (self.age >= calendar.unknown[-1])
        self._cell = segments.owners(self.starts).astype(np.int64) * (self.weeks + 1) + week
        self._units = self._without_bulk_orders(Spans.of(promotions, self))
        self.units = self.by_week(self._units)
        self.launch = self.weeks - 1 - self.age[self.starts[:-1]] // 7  # the week of the first sale
        self.on_sale = self._since_launch()  # the trading time in which it could sell

    def __len__(self) -> int:
        return len(self.item)

    def series_of(self, rows: Columns) -> tuple[Array, Array]:
        """Each series with its row. A row without a store holds for all of the item's."""
        series, row = segments.rows_with(self.item, rows["item"])
        own = (rows["store"][row] < 0) | (rows["store"][row] == self.store[series])
        return series[own], row[own]

    def week_end(self, week: int | Array) -> Array:
        """Weeks from `self.weeks` on lie ahead."""
        return self.calendar.last_day + 7 * (np.asarray(week) - self.weeks + 1)

    def trading(self, week: int | Array) -> Array:
        return self.calendar.weeks(self.week_end(week) - 7, self.week_end(week))

    @cached_property
    def latest_units(self) -> dict[int, Array]:
        """Those of each week's last days."""
        into_week = self.age % 7
        if not into_week.any():  # weekly totals
            return {}
        return {days: self.by_week(self._units * (into_week < days)) for days in LAST_DAYS}

    @cached_property
    def prices(self) -> Array | None:
        """The mean of each week, or NaN."""
        if not self.sales["priced"].any():
            return None
        return segments.ratio(
            self.by_week(self.sales["price_sum"]), self.by_week(self.sales["priced"])
        )

    @cached_property
    def units_per_order(self) -> Array:
        """At least 1. Totals by day or week do not show it."""
        units, orders = (
            segments.total(each, self.starts) for each in (self._units, self.sales["purchases"])
        )
        return np.fmax(segments.ratio(units, orders), 1)

    def take_out(self, spans: Spans) -> None:
        """Time out of stock is unknown, not time without demand."""
        series, week, share, _ = spans.by_week(self, self.weeks)
        np.subtract.at(self.on_sale, (series, week), share)
        unknown = self.on_sale[series, week] < LEAST_ON_SALE
        self.on_sale[series[unknown], week[unknown]] = self.units[
            series[unknown], week[unknown]
        ] = 0

    def by_week(self, values: Array) -> Array:
        sums = np.bincount(self._cell, values, len(self) * (self.weeks + 1))
        return sums.reshape(len(self), -1)[:, 1:].astype(np.float32)

    def _without_bulk_orders(self, promotions: Spans) -> Array:
        rows, usual = bulk_orders(self.sales, self.starts)
        series = np.searchsorted(self.starts, rows, "right") - 1
        is_bulk = ~promotions.cover(series, self.sales["day"][rows])  # or it is their lift
        units = self.sales["units"].astype(float)
        units[rows[is_bulk]] = usual[is_bulk]
        return units

    def next_sale(self, series: Array, day: Array) -> Array:
        """Each one's first day with a sale after that day; far ahead if there is none."""
        rows, starts = segments.expand(self.starts, series)
        days = self.sales["day"][rows]
        later = np.where(days > day[segments.owners(starts)], days, np.iinfo(np.int32).max)
        return np.minimum.reduceat(later, starts[:-1]) if len(series) else day

    def _since_launch(self) -> Array:
        """One early sale says little of the pace, so its week counts whole."""
        first, second = self.starts[:-1], np.minimum(self.starts[:-1] + 1, self.starts[1:] - 1)
        age, week = self.age[first], self.launch
        on_sale = self.trading(np.arange(self.weeks)).astype(np.float32) * (
            np.arange(self.weeks) >= week[:, None]
        )
        quick = np.flatnonzero((second > first) & (self.age[second] // 7 == age // 7) & (week >= 0))
        quick = quick[self.units[quick, week[quick]] >= LEAST_UNITS]
        launch = self.calendar.last_day - age[quick]
        on_sale[quick, week[quick]] = self.calendar.weeks(launch - 1, self.week_end(week[quick]))
        return on_sale


@dataclass
class Spans:
    """Days on which something holds for a series, the first and last included."""

    series: Array
    start: Array
    end: Array
    row: Array  # of the table that they come from

    @classmethod
    def of(cls, rows: Columns, history: History) -> Spans:
        series, row = history.series_of(rows)
        return cls(series, rows["start_day"][row], rows["end_day"][row], row)

    def cover(self, series: Array, day: Array) -> Array:
        """Marks those of these series' days that lie in a span."""
        order = np.argsort(self.series, kind="stable")
        at, asked = segments.rows_with(self.series[order], series)
        inside = (self.start[order[at]] <= day[asked]) & (day[asked] <= self.end[order[at]])
        return np.bincount(asked, inside, len(series)) > 0

    def only(self, marked: Array) -> Spans:
        return Spans(self.series[marked], self.start[marked], self.end[marked], self.row[marked])

    def by_week(self, history: History, weeks: int, once: bool = True) -> tuple[Array, ...]:
        """Series, week, the week's trading time that is covered, and the span's row. With `once`,
        a day in several spans belongs to the one that starts first."""
        order = np.lexsort((self.start, self.series))
        series, start, end = (
            each[order].astype(np.int64) for each in (self.series, self.start, self.end)
        )
        if once:
            covered = np.maximum.accumulate((series << 32) + end)
            start[1:] = np.maximum(start[1:], covered[:-1] - (series[1:] << 32) + 1)
        before = history.week_end(-1)
        first, last = (
            np.maximum((start - before - 1) // 7, 0),
            np.minimum((end - before - 1) // 7, weeks - 1),
        )
        starts = segments.starts_from_sizes(np.maximum(last - first + 1, 0) * (start <= end))
        span = segments.owners(starts)
        week = first[span] + segments.positions(starts)
        ends = history.week_end(week)
        share = history.calendar.weeks(
            np.maximum(start[span] - 1, ends - 7), np.minimum(end[span], ends)
        )
        return (
            series[span],
            week,
            share,
            self.row[order][span],
        )

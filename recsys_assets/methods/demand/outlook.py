"""Demand by week ahead, as a distribution for each series."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio

BY_WEEK = ("expected_units", "variance", "promoted_units", "promoted_days")


@dataclass
class Outlook:
    """A week's error has a part of its own, and one from the level, which all weeks share."""

    item: Array
    store: Array
    weekly: Columns  # those of `BY_WEEK`, as series by weeks
    correlation: float
    first_day: int
    trading: Array  # weeks by 7: each day's share of a week without promotions

    @classmethod
    def of(cls, weekly_demand: Columns, coming_days: Columns) -> Self:
        trading = coming_days["week_share"].reshape(-1, 7)
        weekly = {name: weekly_demand[name].reshape(-1, len(trading)) for name in BY_WEEK}
        item, store = (weekly_demand[name][:: len(trading)] for name in ("item", "store"))
        correlation, first_day = float(weekly_demand["correlation"][0]), int(coming_days["day"][0])
        return cls(item, store, weekly, correlation, first_day, trading)

    def to_tables(self) -> tuple[Columns, Columns]:
        series, weeks = self.mean.shape
        return {
            "item": np.repeat(self.item, weeks),
            "store": np.repeat(self.store, weeks),
            "weeks_ahead": np.tile(np.arange(weeks), series),
            **{name: cells.ravel() for name, cells in self.weekly.items()},
            "correlation": np.full(self.mean.size, self.correlation),
        }, {"day": self.first_day + np.arange(7 * weeks), "week_share": self.trading.ravel()}

    @property
    def mean(self) -> Array:
        return self.weekly["expected_units"]

    def day_shares(self) -> Iterator[Array]:
        """For each of a week's seven days, its share of each series' and week's demand. What a
        promotion adds falls on its own days."""
        days = self.weekly["promoted_days"]
        promoted = [trading * (days >> day & 1) for day, trading in enumerate(self.trading.T)]
        whole = np.sum(promoted, axis=0)
        lift = ratio(self.weekly["promoted_units"], self.mean, 0) * (whole > 0)
        for trading, own in zip(self.trading.T, promoted, strict=True):
            yield (1 - lift) * trading + lift * ratio(own, whole, 0)

    def total(self, days: int | Array, after: int | Array = 0) -> tuple[Array, Array, Array]:
        """Over those days: the mean, its own variance, and the level's standard deviation."""
        firsts, share = 7 * np.arange(len(self.trading)), np.zeros(self.mean.shape)
        start, end = (np.asarray(each)[..., None] - firsts for each in (after, days))
        for day, shares in enumerate(self.day_shares()):
            share += shares * ((start <= day) & (day < end))
        variance = self.weekly["variance"]
        own, shared = (1 - self.correlation) * variance, np.sqrt(self.correlation * variance)
        return (self.mean * share).sum(1), (own * share).sum(1), (shared * share).sum(1)

    def pooled(self) -> Outlook:
        """Each item's, over all stores."""
        first = segments.run_starts(self.item)[:-1]
        weekly = {name: np.add.reduceat(cells, first) for name, cells in self.weekly.items()}
        weekly["promoted_days"] = np.bitwise_or.reduceat(self.weekly["promoted_days"], first)
        return replace(self, item=self.item[first], store=np.full(len(first), -1), weekly=weekly)

    def take(self, series: Array) -> Outlook:
        """There is no demand where the series is -1."""
        weekly = {name: each[series] * (series >= 0)[:, None] for name, each in self.weekly.items()}
        return replace(self, item=self.item[series], store=self.store[series], weekly=weekly)

"""Demand by week ahead, as a distribution for each series."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns


@dataclass
class Outlook:
    """A week's error has a part of its own, and one from the level, which all weeks share."""

    item: Array
    store: Array
    mean: Array  # series by weeks
    variance: Array
    correlation: float
    first_day: int
    day_shares: Array  # weeks by 7: each day's share of its week

    @classmethod
    def of(cls, weekly_demand: Columns, coming_days: Columns) -> Self:
        shares = coming_days["week_share"].reshape(-1, 7)
        item, store, mean, variance = (
            weekly_demand[name].reshape(-1, len(shares))
            for name in ("item", "store", "expected_units", "variance")
        )
        correlation, first_day = float(weekly_demand["correlation"][0]), int(coming_days["day"][0])
        return cls(item[:, 0], store[:, 0], mean, variance, correlation, first_day, shares)

    def to_tables(self) -> tuple[Columns, Columns]:
        series, weeks = self.mean.shape
        return {
            "item": np.repeat(self.item, weeks),
            "store": np.repeat(self.store, weeks),
            "weeks_ahead": np.tile(np.arange(weeks), series),
            "expected_units": self.mean.ravel(),
            "variance": self.variance.ravel(),
            "correlation": np.full(self.mean.size, self.correlation),
        }, {"day": self.first_day + np.arange(7 * weeks), "week_share": self.day_shares.ravel()}

    def covered(self, days: int | Array) -> Array:
        """The share of each week's demand that falls within the first so many days."""
        elapsed = np.pad(np.cumsum(self.day_shares, axis=1), ((0, 0), (1, 0)))
        weeks = np.arange(len(elapsed))
        return elapsed[weeks, np.clip(np.asarray(days)[..., None] - 7 * weeks, 0, 7)]

    def total(self, days: int | Array, after: int | Array = 0) -> tuple[Array, Array, Array]:
        """Over those days: the mean, the variance of its own, and the level's standard
        deviation."""
        share = self.covered(days) - self.covered(after)
        own = (1 - self.correlation) * (self.variance * share).sum(axis=1)
        return (
            (self.mean * share).sum(axis=1),
            own,
            (np.sqrt(self.correlation * self.variance) * share).sum(axis=1),
        )

    def pooled(self) -> "Outlook":
        """Each item's, over all stores."""
        first = segments.run_starts(self.item)[:-1]
        mean, variance = (np.add.reduceat(each, first) for each in (self.mean, self.variance))
        store = np.full(len(first), -1)
        return Outlook(
            self.item[first],
            store,
            mean,
            variance,
            self.correlation,
            self.first_day,
            self.day_shares,
        )

    def take(self, series: Array) -> "Outlook":
        """There is no demand where the series is -1."""
        mean, variance = (
            each[series] * (series >= 0)[:, None] for each in (self.mean, self.variance)
        )
        return Outlook(
            self.item[series],
            self.store[series],
            mean,
            variance,
            self.correlation,
            self.first_day,
            self.day_shares,
        )

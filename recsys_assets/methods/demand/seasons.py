"""What earlier years say about a coming week: the shop's season, the category's and the item's.

Each asks how sales went from this time of year to that week. A group follows the one above it,
except as far as its own sales differ by more than chance.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import only, ratio
from recsys_assets.methods.demand.level import YEAR, level_weights

NEIGHBOURS = np.array([0.25, 0.5, 0.25], np.float32)  # a holiday may fall a week earlier or later
EARLIER_YEAR = 0.7  # the weight of each, against the one after it
NOISE, DRIFT = 2, 0.1  # a week's variance is about NOISE * mean + (DRIFT * mean) ** 2
DORMANT = "item, dormant"  # the season of one that sells next to nothing now
OFF_SEASON = 0.15  # of the sales in season
MOST_FACTOR, LEAST_WEEKS = 10, 2
# Standard deviations. Faint seasons are often noise, and must not cost the strong ones their trust.
STRONG = 3.5


class Groups(NamedTuple):
    of_series: Array
    units: Array  # groups by weeks, as if all their series had been on sale
    known: Array  # how much of each week is known, from 0 to 1

    @classmethod
    def of(cls, group: Array, units: Array, on_sale: Array) -> Groups:
        """Each series weighs as much as it usually sells, so a stockout is not a season."""
        if len(group) == group[-1] + 1 and (np.diff(group) == 1).all():
            return cls(group, ratio(units, on_sale, 0), on_sale)
        usual = ratio(units.sum(axis=1), on_sale.sum(axis=1), 0)
        sold, expected = (
            np.stack([np.bincount(group, week * weight) for week in cells.T], 1).astype(np.float32)
            for cells, weight in ((units, 1), (on_sale, usual))
        )
        # Before a series' launch it is not missed, so the whole is what has been launched so far.
        whole = np.maximum.accumulate(expected, axis=1)
        return cls(group, ratio(sold, expected, 0) * whole[:, -1:], ratio(expected, whole, 0))

    def began_earlier(self, series: Array, origin: int) -> Array:
        """A year is not quite 52 weeks, so a season may have begun by this week of an earlier year,
        and not yet now. That week then says nothing of the level."""
        own, row = np.unique(self.of_series[series], return_inverse=True)
        then = [self._jumps(own, week) for week in range(origin - YEAR, 0, -YEAR)]
        return (np.any(then, axis=0) & ~self._jumps(own, origin))[row]

    def then(
        self, series: Array, origin: int, target: Array, began: Array
    ) -> tuple[Array, Array, Array]:
        """In earlier years: the level at the origin, the sales in the target week, and the years
        behind them. The level is NaN where the group was not on sale yet."""
        group, sums = self.of_series[series], np.zeros((5, len(series)), np.float32)
        own, row = np.unique(group, return_inverse=True)
        for weight, back in _years(origin, target):
            levels = [self._level(own, origin - back - earlier)[row] for earlier in (1, 0)]
            level = np.where(began, levels[0], levels[1])
            sales, known = self._around(group, target - back, origin)
            # A year that shows only the target week counts if no other shows more.
            counts, has_level = weight * known, ~np.isnan(level)
            counts *= np.where(has_level, 1, 1e-3)
            sums += [
                counts * np.nan_to_num(level),
                counts * has_level,
                counts * sales,
                counts,
                known,
            ]
        return ratio(sums[0], sums[1]), ratio(sums[2], sums[3]), sums[4]

    def _level(self, groups: Array, week: int) -> Array:
        window = slice(max(week - YEAR // 2, 0), max(week + 1, 0))
        known = self.known[groups, window]
        weights = known * level_weights(known.shape[1]).mean(axis=1)
        level = ratio((self.units[groups, window] * weights).sum(axis=1), weights.sum(axis=1))
        return only(known.sum(axis=1) >= LEAST_WEEKS, level)

    def _jumps(self, groups: Array, week: int) -> Array:
        cells = groups, max(week, 0)
        return _beyond_chance(self.units[cells], self._level(groups, week - 1), self.known[cells])[
            1
        ]

    def _around(self, group: Array, week: Array, latest: int) -> tuple[Array, Array]:
        """The week's sales, evened out with its neighbours' unless it really differs from them,
        and how much of those weeks is known."""
        weeks = week[:, None] + np.arange(-1, 2)
        cells = group[:, None], np.clip(weeks, 0, latest)
        units, known = self.units[cells], self.known[cells] * ((weeks >= 0) & (weeks <= latest))
        evened = ratio((units * known) @ NEIGHBOURS, known @ NEIGHBOURS, 0)
        stands_out = _beyond_chance(units[:, 1], evened, known[:, 1])[1]
        return np.where(stands_out, units[:, 1], evened), known @ NEIGHBOURS


def _years(origin: int, target: Array) -> Iterator[tuple[float, int]]:
    for years in range(1, (max(int(target.max(initial=0)), origin) + 1) // YEAR + 1):
        yield EARLIER_YEAR ** (years - 1), years * YEAR


def _beyond_chance(sales: Array, expected: Array, years: Array) -> tuple[Array, Array]:
    """Their difference, shrunk to nothing where chance explains it, and whether it is far
    beyond."""
    mean, excess = (sales + expected) / 2, sales - expected
    chance = ratio(ratio(NOISE * mean + (DRIFT * mean) ** 2, years), excess**2)
    return np.nan_to_num(excess * np.clip(1 - chance, 0, 1)), chance < STRONG**-2


class Seasons:
    def __init__(self, units: Array, on_sale: Array, item: Array, category: Array) -> None:
        groups = {"shop": np.zeros(len(item), int), "category": category, "item": item}
        self.groups = {name: Groups.of(group, units, on_sale) for name, group in groups.items()}
        whole = units[:, -2 * YEAR :].sum(axis=1)
        self.share_of_item = ratio(whole, np.bincount(item, whole)[item], 0)

    def changes(
        self, series: Array, origin: int, target: Array, level: Array
    ) -> tuple[Columns, Columns]:
        """The units a week that each group's season adds to the level, and features."""
        factor, added, features = np.ones(len(series), np.float32), Columns(), Columns()
        began = np.zeros(len(series), bool)
        for name in ("shop", "category"):
            began |= self.groups[name].began_earlier(series, origin)
            then, sales, years = self.groups[name].then(series, origin, target, began)
            excess, is_strong = _beyond_chance(sales, then * factor, years)
            change = np.minimum(np.nan_to_num(excess / (then + 1)), MOST_FACTOR - factor)
            added |= {
                name: level * change * is_strong,
                f"{name}, faint": level * change * ~is_strong,
            }
            factor = factor + change
            features[f"{name}_season"] = ratio(sales + 1, then + 1)

        share = self.share_of_item[series]
        began |= self.groups["item"].began_earlier(series, origin)
        then, sales, years = self.groups["item"].then(series, origin, target, began)
        now = ratio(level, share, 0)
        # An item first sold after this time last year has only that week's sales to go by.
        before = np.where(np.isnan(then), np.minimum(now, sales), then)
        # Off its season an item sells too little to show whether it has grown.
        floor = 1 + OFF_SEASON * sales * (sales > before)
        growth = np.fmin((now + floor) / (before + floor), 1 + np.fmin(ratio(before, sales), 1))
        excess, is_strong = _beyond_chance(sales, before * factor, years)
        # If it has risen already, its season has come early, and will not be higher for that.
        ahead = np.nan_to_num(np.maximum(now - before * growth, 0)) * factor
        excess = (excess * growth - np.clip(excess * growth, 0, ahead)) * share
        is_dormant = now < OFF_SEASON * sales
        added |= {
            "item": excess * (is_strong & ~is_dormant),
            "item, faint": excess * ~is_strong,
            DORMANT: excess * (is_strong & is_dormant),
        }
        features |= {
            "item_season": (sales + 0.5) / ((then + 0.5) * factor),
            "last_year": (sales * share + 0.1) / (level + 0.1),
        }
        return added, features

"""When a customer who stays will order next. Unlike BG/NBD, this knows that many keep a rhythm."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array
from recsys_assets.methods.customers.visits import Visits

LEAST_SPREAD = 0.08
LONGEST_WAIT = 3650


class UsualGap(NamedTuple):
    """Of the logarithms of the days between orders: their mean, and how they vary within one
    customer and between customers."""

    mean: float = float(np.log(30))
    within: float = 1
    between: float = 0.5

    @classmethod
    def of(cls, visits: Visits) -> Self:
        own = segments.summary(np.log(visits.gaps), visits.starts)
        default = cls()

        def mean(values: Array, otherwise: float) -> float:
            return float(
                (np.nansum(values) + otherwise) / (np.count_nonzero(~np.isnan(values)) + 1)
            )

        middle, within = mean(own.mean, default.mean), mean(own.std**2, default.within)
        noise = mean(segments.ratio(within, visits.count - 1), 0)
        between = mean((own.mean - middle) ** 2, default.between) - noise
        return cls(middle, within, max(between, within / 4))


@dataclass
class Rhythm:
    """Each user's gaps are log-normal, and drawn toward the shop's where they have had few."""

    mean: Array
    spread: Array
    away: Array

    @classmethod
    def of(cls, visits: Visits, usual: UsualGap) -> Self:
        own, gaps = segments.summary(np.log(visits.gaps), visits.starts), visits.count - 1
        free = np.maximum(gaps - 1, 0)
        within = (np.nan_to_num(own.std**2) * free + usual.within) / (free + 1) + LEAST_SPREAD**2
        doubt = 1 / (gaps / within + 1 / usual.between)
        mean = doubt * (np.nan_to_num(own.sum) / within + usual.mean / usual.between)
        return cls(mean, np.sqrt(within + doubt), visits.away)

    def _log_longer(self, days: int) -> Array:
        return log_ndtr((self.mean - np.log(self.away + days + 0.5)) / self.spread)

    @property
    def longer_gaps(self) -> Array:
        """The share of their gaps that are longer than they have been away."""
        return np.exp(self._log_longer(0))

    def chance(self, days: int) -> Array:
        return -np.expm1(self._log_longer(days) - self._log_longer(0))

    def orders(self, days: int) -> Array:
        """The next one, and one more for each whole gap after it."""
        gap = np.exp(self.mean + self.spread**2 / 2)
        return self.chance(days) * (1 + np.maximum((days - self.wait) / gap - 0.5, 0))

    @property
    def regularity(self) -> Array:
        """Near 1 for a subscriber, and near 0 for someone who orders at random."""
        return np.exp(-6 * self.spread**2)

    @cached_property
    def wait(self) -> Array:
        """The days after which an order is likelier than not."""
        gap = self.mean - self.spread * ndtri_exp(self._log_longer(0) - np.log(2))
        return np.clip(np.exp(gap) - self.away, 1, LONGEST_WAIT)

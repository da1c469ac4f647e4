"""How far sales fall from the forecast: by the series' own unsteadiness, scaled to past errors."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import special

from recsys_assets.compute.kernel import Array
from recsys_assets.methods.demand.signals import Rows

SIZES = np.array([0.1, 0.3, 1, 3, 10, 30, 100, 300])  # units a week, around which errors are pooled
PRIOR_ROWS = 20
USUAL_SCALE, USUAL_CORRELATION, USUAL_GROWTH = 1.2, 0.2, 0.15
INSIDE, NORMAL_EDGE = 0.8, 1.2816  # the range's share, and its edge in standard deviations
BELL_SHAPED = 3  # units a week


@dataclass
class Spread:
    scales: Array = field(default_factory=lambda: np.full(len(SIZES), USUAL_SCALE))
    growth: float = USUAL_GROWTH  # of the variance, with the root of the weeks ahead
    correlation: float = USUAL_CORRELATION  # of two weeks' errors, since they share a level

    @classmethod
    def of(cls, rows: Rows, expected: Array, actual: Array, first: Array, judged: Array) -> Self:
        """`first` is each row's partner about the very next week. Only `judged` rows count."""
        errors = (actual - expected) / np.sqrt(np.maximum(_own_variance(rows, expected), 1e-9))
        ahead, spread = rows.features["weeks_ahead"], cls()
        size = np.abs(np.log(np.maximum(expected, 1e-9)[:, None] / SIZES)).argmin(axis=1)
        for at, units in enumerate(SIZES):
            if len(own := errors[(size == at) & (ahead == 0) & judged]):
                spread.scales[at] = _toward(USUAL_SCALE, _variance(own, units), len(own))
        errors = np.clip(errors / np.sqrt(spread.scales[size]), -3, 3)
        later = (ahead > 0) & (expected >= 1) & judged
        if later.any() and (near := np.mean(errors[first[later]] ** 2)) > 0:
            growth = (np.mean(errors[later] ** 2) / near - 1) / np.sqrt(ahead[later]).mean()
            together = np.mean(errors[later] * errors[first[later]]) / near
            spread.growth = _toward(USUAL_GROWTH, np.clip(growth, 0, 1), int(later.sum()))
            spread.correlation = _toward(
                USUAL_CORRELATION, np.clip(together, 0, 0.9), int(later.sum())
            )
        return spread

    def variance(self, rows: Rows, expected: Array) -> Array:
        scale = np.interp(np.log(np.maximum(expected, 1e-9)), np.log(SIZES), self.scales)
        farther = 1 + self.growth * np.sqrt(rows.features["weeks_ahead"])
        return _own_variance(rows, expected) * scale * farther


def _own_variance(rows: Rows, expected: Array) -> Array:
    """A forecast far above the level, as for a promotion, is less sure than the level is."""
    return expected * rows.dispersion * np.sqrt(np.maximum((expected + 1) / (rows.level + 1), 1))


def _variance(errors: Array, units: float) -> float:
    """A few wild weeks must not widen every range."""
    if units >= BELL_SHAPED:
        return float(np.quantile(np.abs(errors), INSIDE) / NORMAL_EDGE) ** 2
    return float(np.minimum(errors**2, np.quantile(errors**2, 0.995)).mean())


def _toward(usual: float, seen: float, rows: float) -> float:
    return float((usual * PRIOR_ROWS + seen * rows) / (PRIOR_ROWS + rows))


def likely_range(mean: Array, variance: Array) -> tuple[Array, Array]:
    """The 10% and 90% points in whole units, widened if need be to hold the mean. Demand is
    negative binomial, or normal where it is steadier than chance."""
    mean, tail = np.maximum(mean.astype(float), 1e-9), (1 - INSIDE) / 2
    p = 1 / np.maximum(variance / mean, 1.001)
    is_steady = (variance < mean) & (mean >= BELL_SHAPED)
    low, high = (
        np.where(
            is_steady,
            np.round(mean + special.ndtri(share) * np.sqrt(variance)),
            np.ceil(special.nbdtrik(share, mean * p / (1 - p), p)),
        )
        for share in (tail, 1 - tail)
    )
    return np.clip(low, 0, np.floor(mean + 1e-3)), np.abs(np.maximum(high, np.ceil(mean - 1e-3)))

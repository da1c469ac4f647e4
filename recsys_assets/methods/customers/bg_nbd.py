"""Fader, Hardie and Lee's BG/NBD: each customer orders at random at a rate of their own, and after
any order may leave for good."""

from typing import NamedTuple, Self

import numpy as np
import scipy  # which loads `optimize` only when it is used
from scipy.special import betaln, expit, gammaln

from recsys_assets.compute.kernel import Array
from recsys_assets.methods.customers.visits import Visits

MOST_USERS = 5_000


class BgNbd(NamedTuple):
    """Rates per day are gamma(r, alpha), and the chances of leaving beta(a, b). The defaults stand
    where a shop has too few orders to say otherwise."""

    r: float = 1
    alpha: float = 60
    a: float = 0.5
    b: float = 5

    def fitted(self, visits: Visits) -> Self:
        """By maximum likelihood, starting from these values."""
        some = slice(None, None, 1 + len(visits.users) // MOST_USERS)
        repeats, span, tenure = (each[some] for each in _histories(visits))
        cls, prior = type(self), np.log(type(self)())

        def loss(logs: Array) -> float:
            likelihood = cls(*np.exp(logs))._log_likelihood(repeats, span, tenure).sum()
            return (0.5 * np.sum((logs - prior) ** 2) - likelihood) / max(len(repeats), 1)

        bounds = [(each - 8, each + 8) for each in prior]
        best = scipy.optimize.minimize(loss, np.log(self), bounds=bounds, tol=1e-7)
        return cls(*np.exp(best.x).tolist())

    def alive(self, visits: Visits) -> Array:
        """The chance that each has not left."""
        return expit(-self._log_odds_of_gone(*_histories(visits)))

    def chance(self, visits: Visits, days: int) -> Array:
        """Of an order within so many days, if they have not left."""
        time = self.alpha + visits.tenure
        return 1 - (time / (time + days)) ** (self.r + visits.count - 1)

    def orders(self, visits: Visits, days: int) -> Array:
        """Within so many days, if they have not left. Each user's mean rate and chance of leaving
        stand in for the exact form, whose hypergeometric function overflows on long histories."""
        repeats = visits.count - 1
        rate = (self.r + repeats) / (self.alpha + visits.tenure)
        leaving = self.a / (self.a + self.b + repeats)
        return -np.expm1(-leaving * rate * days) / leaving

    def _log_odds_of_gone(self, repeats: Array, span: Array, tenure: Array) -> Array:
        silence = (self.r + repeats) * np.log((self.alpha + tenure) / (self.alpha + span))
        leaving = np.log(self.a / (self.b + np.maximum(repeats - 1, 0)))
        return np.where(repeats > 0, leaving + silence, -np.inf)

    def _log_likelihood(self, repeats: Array, span: Array, tenure: Array) -> Array:
        r, alpha, a, b = self
        count = np.arange(repeats.max(initial=0) + 1)  # the slow terms are made once for each
        by_count = gammaln(r + count) - gammaln(r) + betaln(a, b + count) - betaln(a, b)
        timing = r * np.log(alpha) - (r + repeats) * np.log(alpha + tenure)
        leaving = np.logaddexp(0, self._log_odds_of_gone(repeats, span, tenure))
        return by_count[repeats.astype(int)] + timing + leaving


def _histories(visits: Visits) -> tuple[Array, Array, Array]:
    return visits.count - 1.0, visits.tenure - visits.away + 0.0, visits.tenure + 0.0

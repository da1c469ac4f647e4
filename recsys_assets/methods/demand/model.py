"""One model for all series and weeks ahead. A formula gives the base, and XGBoost corrects it."""

from dataclasses import dataclass

import numpy as np
import xgboost

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.sampling import draw, hash_rows
from recsys_assets.compute.segments import ratio
from recsys_assets.compute.threads import thread_count, thread_map
from recsys_assets.methods.demand.history import LEAST_ON_SALE
from recsys_assets.methods.demand.outlook import Outlook
from recsys_assets.methods.demand.seasons import DORMANT
from recsys_assets.methods.demand.signals import Rows, Signals
from recsys_assets.methods.demand.spread import Spread
from recsys_assets.methods.models.inputs import Inputs

MOST_ORIGINS, LEAST_ORIGINS, WARM_UP_WEEKS = 104, 4, 3
ORIGIN_HALF_LIFE = 26  # weeks; later origins give more rows
MOST_ROWS, LEAST_ROWS = 250_000, 2_000
FARTHEST, SHARE_FARTHER = 12, 0.4  # weeks ahead, and the series that also train on one of those
# In a season, before the shop's own years have shown it, and how much evidence that counts as.
USUAL_TRUST, PRIOR_EVIDENCE, PRIOR_WEEKS = 0.85, 100, 4
LEAST_BASE = 0.02  # units a week
MOST_SEASON = 2  # times the level
CHUNK_SERIES = 10_000
ROUNDS, PATIENCE = 150, 15
HELD_OUT, BLOCK_WEEKS = 0.15, 8  # neighbouring origins are alike, so they are held out together
WEIGHT_POWER = 0.5
BINS = 64
PARAMETERS = {
    "objective": "count:poisson",
    "eta": 0.1,
    "max_depth": 6,
    "min_child_weight": 100,
    "colsample_bytree": 0.6,
    "lambda": 50,
    "max_bin": BINS,
    "base_score": 1,
}


@dataclass
class Examples:
    rows: Rows
    actual: Array
    first: Array  # the row of the same series and origin that is about the very next week
    is_held_out: Array
    week: Array


class Model:
    def __init__(self, signals: Signals, until: int, seed: int, device: Device) -> None:
        """Learns from the weeks before `until`."""
        self.signals, self.booster, self.names = signals, None, list[str]()
        origins = np.arange(until - 2, WARM_UP_WEEKS - 1, -1)[:MOST_ORIGINS]
        budgets = 0.5 ** (np.arange(len(origins)) / ORIGIN_HALF_LIFE)
        budgets *= MOST_ROWS / (1 + SHARE_FARTHER) / max(budgets.sum(), 1)
        parts = thread_map(
            lambda at: self._examples(origins[at], until, budgets[at], seed), range(len(origins))
        )
        self.trust, self.spread = dict[str, float](), Spread()
        if not parts:
            return
        past = _joined(parts)
        self.trust = _trust(past)
        if (
            len(origins) >= LEAST_ORIGINS
            and len(past.actual) >= LEAST_ROWS
            and past.is_held_out.any()
        ):
            self.names = [*past.rows.features, "base"]
        expected = self._base(past.rows)
        judged = np.ones(len(expected), bool)
        if self.names:
            matrix, judged = self._matrix(past.rows, expected), past.is_held_out
            self.booster = _train(matrix, past, expected, seed, device)
            factors = np.ones(len(expected))
            factors[judged] = self.booster.inplace_predict(matrix[judged])
            expected = _corrected(past.rows, expected, factors)
        self.spread = Spread.of(past.rows, expected, past.actual, past.first, judged)

    @property
    def method(self) -> str:
        return "weighted mean" + ", corrected by XGBoost" * bool(self.booster)

    def outlook(self, origin: int, series: Array, weeks: int) -> Outlook:
        """Of so many weeks after the origin."""

        def chunk(start: int) -> Array:
            own = series[start : start + CHUNK_SERIES]
            rows = self.signals.rows(origin, own, *np.divmod(np.arange(len(own) * weeks), weeks))
            expected = self._base(rows)
            if self.booster:
                factors = self.booster.inplace_predict(self._matrix(rows, expected))
                expected = _corrected(rows, expected, factors)
            return np.stack([expected, self.spread.variance(rows, expected)]).reshape(2, -1, weeks)

        mean, variance = np.concatenate(thread_map(chunk, range(0, len(series), CHUNK_SERIES)), 1)
        history = self.signals.history
        days = history.week_end(origin) + 1 + np.arange(7 * weeks).reshape(weeks, 7)
        trading = history.calendar.weeks(days - 1, days)
        shares = ratio(trading, trading.sum(axis=1, keepdims=True), 0)
        item, store = history.item[series], history.store[series]
        return Outlook(
            item, store, mean, variance, self.spread.correlation, int(days[0, 0]), shares
        )

    def _base(self, rows: Rows) -> Array:
        added = sum(self.trust.get(name, USUAL_TRUST) * each for name, each in rows.seasons.items())
        # XGBoost can only multiply, so it needs something to start from.
        least = np.maximum(0.1 * rows.level, LEAST_BASE * bool(self.names))
        return np.maximum(rows.level + added, least) * rows.factor

    def _matrix(self, rows: Rows, base: Array) -> Array:
        return Inputs(rows.features | {"base": base}).matrix(self.names)

    def _examples(self, origin: int, until: int, budget: float, seed: int) -> Examples:
        history = self.signals.history
        rng = np.random.default_rng([seed, until - origin])
        # Slow sellers are most of the series and little of the error, so they are downsampled.
        lately = history.units[:, max(origin - 12, 0) : origin + 1].mean(axis=1)
        worth = np.sqrt(lately / history.units_per_order + LEAST_BASE) * (history.launch <= origin)
        series = np.flatnonzero(rng.random(len(worth)) * worth.sum() < worth * budget)
        farther = np.flatnonzero(
            rng.random(len(series)) < SHARE_FARTHER * max(budget / max(len(series), 1), 1)
        )
        own = np.append(np.arange(len(series)), farther)
        ahead = np.append(
            np.zeros(len(series), int), np.minimum(rng.geometric(0.3, len(farther)), FARTHEST)
        )
        target = np.minimum(origin + 1 + ahead, until - 1)
        on_sale = history.on_sale[series[own], target] * (origin + 1 + ahead < until)
        kept = (on_sale >= LEAST_ON_SALE) & (on_sale[own] >= LEAST_ON_SALE)
        rows = self.signals.rows(origin, series, own[kept], ahead[kept])
        rows.factor = rows.factor * on_sale[kept] / history.trading(target[kept])
        is_held_out = draw(hash_rows(series), seed, origin // BLOCK_WEEKS) < HELD_OUT
        actual, own = history.units[series[own], target][kept], own[kept]
        return Examples(rows, actual, (np.cumsum(kept) - 1)[own], is_held_out[own], target[kept])


def _corrected(rows: Rows, base: Array, factors: Array) -> Array:
    """Trees learn little from a season that comes once a year, so a large one stays as it is."""
    usual = MOST_SEASON * np.maximum(rows.level, LEAST_BASE) * rows.factor
    return base + (factors - 1) * np.minimum(base, usual)


def _joined(parts: list[Examples]) -> Examples:
    def join(tables: list[Columns]) -> Columns:
        return {name: np.concatenate([each[name] for each in tables]) for name in tables[0]}

    offsets = np.cumsum([0, *(len(part.actual) for part in parts)])
    plain = join(
        [
            {name: getattr(part.rows, name) for name in ("level", "factor", "dispersion")}
            for part in parts
        ]
    )
    seasons, features = (
        join([getattr(part.rows, name) for part in parts]) for name in ("seasons", "features")
    )
    first = np.concatenate(
        [part.first + offset for part, offset in zip(parts, offsets, strict=False)]
    )
    actual, is_held_out, week = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("actual", "is_held_out", "week")
    )
    return Examples(
        Rows(**plain, seasons=seasons, features=features), actual, first, is_held_out, week
    )


def _trust(past: Examples) -> dict[str, float]:
    """How much of each kind of season has come again, by least squares. Fashion's items never
    do."""
    rows = past.rows
    if not rows.seasons or not len(past.week):
        return {}
    added = np.stack(list(rows.seasons.values()), 1) * rows.factor[:, None]
    size = rows.level * rows.factor + np.abs(added).sum(axis=1) + 1
    weighted = added.T / (size * (2 + 0.1 * size))
    # A week's rows are one event, which may only have come a few days late. So a group's prior
    # counts as several weeks, and dormant items are forgiven one week, but hardly a second.
    by_week = np.stack([np.bincount(past.week, each) for each in weighted * added.T])
    is_of_group = np.array([not name.startswith("item") for name in rows.seasons])
    pull = PRIOR_EVIDENCE + PRIOR_WEEKS * by_week.max(axis=1) * is_of_group
    dormant = list(rows.seasons).index(DORMANT)
    weighted[dormant, past.week == by_week[dormant].argmax()] = 0
    pull[dormant] /= 10
    excess = weighted @ (past.actual - rows.level * rows.factor)
    trust = np.linalg.solve(weighted @ added + np.diag(pull), excess + pull * USUAL_TRUST)
    return dict(zip(rows.seasons, np.clip(trust, 0, 1).tolist(), strict=True))


def _train(
    matrix: Array, past: Examples, base: Array, seed: int, device: Device
) -> xgboost.Booster:
    weight, margin = (
        np.maximum(past.rows.dispersion, 1) ** -WEIGHT_POWER,
        np.log(np.maximum(base, 1e-6)),
    )

    def data(rows: Array, bins: xgboost.DMatrix | None) -> xgboost.QuantileDMatrix:
        return xgboost.QuantileDMatrix(
            matrix[rows],
            past.actual[rows],
            weight=weight[rows],
            base_margin=margin[rows],
            ref=bins,
            max_bin=BINS,
            nthread=thread_count(),
        )

    training = data(~past.is_held_out, None)
    return xgboost.train(
        PARAMETERS | {"seed": seed, "device": device.name, "nthread": thread_count()},
        training,
        ROUNDS,
        evals=[(data(past.is_held_out, training), "held_out")],
        callbacks=[xgboost.callback.EarlyStopping(rounds=PATIENCE, save_best=True)],
        verbose_eval=False,
    )

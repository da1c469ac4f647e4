"""One model for all series and weeks ahead. A formula gives the base, and XGBoost corrects it."""

import numpy as np
import xgboost

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.segments import ratio
from recsys_assets.compute.threads import thread_count, thread_map
from recsys_assets.methods.demand.examples import Examples, draw_examples, origins_before
from recsys_assets.methods.demand.outlook import BY_WEEK, Outlook
from recsys_assets.methods.demand.signals import Rows, Signals
from recsys_assets.methods.demand.spread import Spread
from recsys_assets.methods.demand.trust import USUAL_TRUST, trust_in_seasons
from recsys_assets.methods.models.inputs import Inputs

LEAST_ORIGINS, LEAST_ROWS = 4, 2_000
LEAST_BASE = 0.02  # units a week
MOST_SEASON = 2  # times the level
CHUNK_SERIES = 10_000
ROUNDS, PATIENCE = 150, 15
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


class Model:
    def __init__(self, signals: Signals, until: int, seed: int, device: Device) -> None:
        """Learns from the weeks before `until`."""
        self.signals, self.booster, self.names = signals, None, list[str]()
        self.trust, self.spread = dict[str, float](), Spread()
        if not (origins := len(origins_before(until))):
            return
        past = draw_examples(signals, until, seed)
        self.trust = trust_in_seasons(past)
        if origins >= LEAST_ORIGINS and len(past.actual) >= LEAST_ROWS and past.is_held_out.any():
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
        history = self.signals.history
        days = history.week_end(origin) + 1 + np.arange(7 * weeks).reshape(weeks, 7)
        trading = history.calendar.weeks(days - 1, days)

        def chunk(start: int) -> Array:
            own = series[start : start + CHUNK_SERIES]
            of_series, ahead = np.divmod(np.arange(len(own) * weeks), weeks)
            rows = self.signals.rows(origin, own, of_series, ahead)
            expected = self._base(rows)
            if self.booster:
                factors = self.booster.inplace_predict(self._matrix(rows, expected))
                expected = _corrected(rows, expected, factors)
            promoted = expected * np.maximum(
                1 - ratio(trading.sum(axis=1)[ahead], rows.factor, 1), 0
            )
            return np.stack([expected, self.spread.variance(rows, expected), promoted]).reshape(
                3, -1, weeks
            )

        numbers = np.concatenate(thread_map(chunk, range(0, len(series), CHUNK_SERIES)), 1)
        promoted_days = self.signals.promotions.days(int(days[0, 0]), weeks)[series]
        weekly = dict(zip(BY_WEEK, (*numbers, promoted_days), strict=True))
        shares = ratio(trading, trading.sum(axis=1, keepdims=True), 0)
        item, store = history.item[series], history.store[series]
        return Outlook(item, store, weekly, self.spread.correlation, int(days[0, 0]), shares)

    def _base(self, rows: Rows) -> Array:
        added = sum(self.trust.get(name, USUAL_TRUST) * each for name, each in rows.seasons.items())
        # XGBoost can only multiply, so it needs something to start from.
        least = np.maximum(0.1 * rows.level, LEAST_BASE * bool(self.names))
        return np.maximum(rows.level + added, least) * rows.factor

    def _matrix(self, rows: Rows, base: Array) -> Array:
        return Inputs(rows.features | {"base": base}).matrix(self.names)


def _corrected(rows: Rows, base: Array, factors: Array) -> Array:
    """Trees learn little from a season that comes once a year, so a large one stays as it is."""
    usual = MOST_SEASON * np.maximum(rows.level, LEAST_BASE) * rows.factor
    return base + (factors - 1) * np.minimum(base, usual)


def _train(
    matrix: Array, past: Examples, base: Array, seed: int, device: Device
) -> xgboost.Booster:
    weight = np.maximum(past.rows.dispersion, 1) ** -0.5  # lumpy series say less
    margin = np.log(np.maximum(base, 1e-6))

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

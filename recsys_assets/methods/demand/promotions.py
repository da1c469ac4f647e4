"""When each series is promoted, and how much that has added to sales across the shop."""

import numpy as np

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio
from recsys_assets.methods.demand.history import History, Spans

MOST_KINDS = 4  # any rarer ones count as the last
# Until the shop's own promotions show otherwise: one adds half, and 10% off adds 20% more.
USUAL_LIFT, USUAL_ELASTICITY = 0.5, 2.0
PRIOR_UNITS = 1
AROUND = 8  # weeks on each side, which show what would have sold anyway
MOST_ROWS = 200_000


class Promotions:
    def __init__(self, rows: Columns, history: History, weeks: int, until: int) -> None:
        """Covers `weeks` past and coming weeks, and learns from those before `until`."""
        self.spans = spans = Spans.of(rows, history)
        self.series = len(history)
        common = np.argsort(np.argsort(-np.bincount(rows["kind"]), kind="stable"))
        kind = np.minimum(common[rows["kind"]], MOST_KINDS - 1)[spans.row]

        def matrix(own: Spans, depth: Array | None = None) -> Array:
            """Where discounts overlap, the week has at most the deepest."""
            series, week, share, row = own.by_week(history, weeks, once=depth is None)
            cells, share = (
                np.zeros((len(history), weeks), np.float32),
                ratio(share, history.trading(week), 0),
            )
            np.add.at(cells, (series, week), share if depth is None else share * depth[row])
            if depth is not None:
                deepest = np.zeros_like(cells)
                np.maximum.at(deepest, (series, week), depth[row])
                cells = np.minimum(cells, deepest)
            return cells.astype(np.float16)

        # Series by weeks: the share of the week with each kind, and its mean discount.
        self.features = {f"promotion_{n}": matrix(spans.only(kind == n)) for n in np.unique(kind)}
        prior = [USUAL_LIFT] * len(self.features)
        if (discounted := rows["discount"][spans.row] > 0).any():
            self.features["discount"] = matrix(spans.only(discounted), rows["discount"])
            prior.append(USUAL_ELASTICITY)
        self.lifts = self._fit(history, until, np.array(prior)) if prior else np.empty(0)

    def added(self, series: Array, weeks: slice | Array) -> Array:
        """What promotions add, as a share of the usual sales."""
        cells = zip(self.features.values(), self.lifts.astype(np.float32), strict=True)
        return np.maximum(sum(matrix[series, weeks] * lift for matrix, lift in cells), -0.5)

    def days(self, first_day: int, weeks: int) -> Array:
        """Series by weeks from that day: a bit for each day with a promotion."""
        bits, spans = (
            np.zeros((self.series, weeks), np.int8),
            self.spans.only(self.spans.end >= first_day),
        )
        for week, day in np.ndindex(weeks, 7):
            today = first_day + 7 * week + day
            bits[spans.series[(spans.start <= today) & (today <= spans.end)], week] |= 1 << day
        return bits

    def _fit(self, history: History, until: int, prior: Array) -> Array:
        promoted = np.any([matrix[:, :until] > 0 for matrix in self.features.values()], axis=0)
        series, week = np.nonzero(promoted & (history.on_sale[:, :until] > 0))
        series, week = (each[:: 1 + len(each) // MOST_ROWS] for each in (series, week))
        around = (
            series[:, None],
            np.clip(week[:, None] + np.arange(-AROUND, AROUND + 1), 0, until - 1),
        )
        units, time = (
            (each[around] * ~promoted[around]).sum(axis=1)
            for each in (history.units, history.on_sale)
        )
        known = (time >= 1) & (units > 0)
        series, week = series[known], week[known]
        usual = units[known] / time[known] * history.on_sale[series, week]
        # Least squares on the excess, weighted as for counts, and drawn toward the prior.
        shares = np.stack([matrix[series, week] for matrix in self.features.values()], 1).astype(
            float
        )
        pull = PRIOR_UNITS * np.diag((USUAL_LIFT / prior) ** 2)
        excess = shares.T @ (history.units[series, week] - usual)
        return np.linalg.solve((shares.T * usual) @ shares + pull, excess + pull @ prior)

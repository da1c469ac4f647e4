"""Trains the ranker on past weeks, each seen as of the day before it, and validates it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.compute.threads import thread_stream
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.methods.metrics import LIST_LENGTH, Truth, average_precision
from recsys_assets.methods.models.ensemble import Ensemble, Member
from recsys_assets.methods.models.training import Batch, TrainingSet
from recsys_assets.methods.purchases.sales_history import SalesHistory
from recsys_assets.methods.recommend import simple
from recsys_assets.methods.recommend.candidates import candidates
from recsys_assets.methods.recommend.features import features
from recsys_assets.methods.recommend.histories import Histories
from recsys_assets.methods.recommend.shop_signals import ShopSignals
from recsys_assets.methods.trending.scores import Decay

MOST_WEEKS, ENOUGH_ROWS, ENOUGH_HITS = 100, 2_500_000, 150_000
LEAST_WEEKS, LEAST_HITS, WARM_UP_DAYS = 3, 300, 14
VALIDATION_SHARE = 0.2
DOWNSAMPLING = 4  # one in so many unbought candidates is trained on
ROUNDS, PATIENCE = 160, 20
PARAMETERS = {
    "eta": 0.08,
    "max_depth": 6,
    "min_child_weight": 30,
    "colsample_bytree": 0.5,
    "lambda": 20,
}


@dataclass
class TrainingWeek:
    """The candidates of the week's buyers who bought any of them. Others show no ranking."""

    rows: Columns  # user, item, label, weight
    matrix: Array
    names: list[str]
    truth: Truth
    simple_scores: dict[str, Array]  # average precision, by method and buyer


@dataclass
class RankerTraining:
    sample: Histories
    sales: SalesHistory
    catalogue: Columns
    decay: Decay
    new_items_only: bool
    seed: int
    device: Device

    @property
    def rules(self) -> Rules:
        return Rules.without_limits(LIST_LENGTH, self.catalogue["listable"])

    def fit(self) -> Ensemble:
        weeks = self.past_weeks()
        hits = sum(int(week.rows["label"].sum()) for week in weeks)
        if len(weeks) < LEAST_WEEKS or hits < LEAST_HITS:
            why = f"{len(weeks)} weeks with {hits} foreseeable purchases are too few for a ranker"
            return Ensemble(simple.METHODS[0], note=f"Lists use the {simple.METHODS[0]}: {why}.")
        recent = weeks[: max(round(len(weeks) * VALIDATION_SHARE), 1)]
        data, weight = self.training_set(weeks)
        fit = partial(data.fit, PARAMETERS | {"seed": self.seed}, weight=weight)
        trial, _ = fit(ROUNDS, held_out=data.group < len(recent), patience=PATIENCE)

        score = _mean([self.validate(Ensemble("", [Member(trial)]), week) for week in recent])
        others = {m: _mean([week.simple_scores[m] for week in recent]) for m in simple.METHODS}
        baseline = max(others, key=others.__getitem__)
        result = f"MAP@12 {score:.4f} against {others[baseline]:.4f} for '{baseline}'"
        result += f" on {len(recent)} held-out week(s)"
        if score <= others[baseline]:
            return Ensemble(
                baseline,
                note=f"Lists use '{baseline}', since the ranker did not beat it: {result}.",
            )
        final, _ = fit(trial.num_boosted_rounds())  # the latest weeks are the most telling
        return Ensemble("ranker", [Member(final, 1, score)], f"The ranker reached {result}.")

    def training_set(self, weeks: list[TrainingWeek]) -> tuple[TrainingSet, Array]:
        """The downsampled rows, grouped by week, and their weights."""
        rng, batches, weights = np.random.default_rng(self.seed), [], []
        for number, week in enumerate(weeks):
            kept = (week.rows["label"] > 0) | (rng.random(len(week.matrix)) * DOWNSAMPLING < 1)
            group, downsampling = np.full(kept.sum(), number), np.full(kept.sum(), DOWNSAMPLING)
            batches.append(Batch(week.matrix[kept], week.rows["label"][kept], group, downsampling))
            weights.append(week.rows["weight"][kept])
        weight = np.concatenate(weights)
        return TrainingSet(batches, weeks[0].names, self.device), weight / weight.mean()

    def past_weeks(self) -> list[TrainingWeek]:
        """From the latest back, until there is enough to learn from."""
        first_day = self.sample.lines["day"].min(initial=self.sample.day)
        days = range(self.sample.day - 7, first_day + WARM_UP_DAYS - 2, -7)[:MOST_WEEKS]
        weeks: list[TrainingWeek] = []
        for week in thread_stream(self.week_after, days):
            weeks += [week] if len(week.matrix) else []
            rows = sum(len(week.matrix) for week in weeks)
            hits = sum(week.rows["label"].sum() for week in weeks)
            if len(weeks) > LEAST_WEEKS and (rows >= ENOUGH_ROWS or hits >= ENOUGH_HITS):
                break
        return weeks

    def week_after(self, day: int) -> TrainingWeek:
        lines, new_only = self.sample.lines, self.new_items_only
        past = self.sample.until(day)
        shop = ShopSignals.as_of(self.sales, past, self.catalogue, self.decay)
        coming = rows_of(lines, (lines["day"] > day) & (lines["day"] <= day + 7))
        buyer, local = np.unique(coming["user"], return_inverse=True)
        buyers = Histories.of(rows_of(past.users, buyer) | {"user": buyer}, past.lines, day)
        truth = Truth.of(local, coming["item"], len(buyer))

        rows = candidates(buyers, shop, new_only)
        label = truth.holds(rows["user"], rows["item"]).astype(np.float32)
        has_hit = segments.total(label, buyers.starts(rows["user"])) > 0
        rows = rows_of(rows | {"label": label}, has_hit[rows["user"]])
        # A large basket's hits each add less to the user's average precision.
        weight = segments.ratio(1, np.sqrt(np.minimum(truth.sizes, LIST_LENGTH)))
        rows["weight"] = weight[rows["user"]]
        inputs = features(buyers, shop, rows)
        lists = {
            m: simple.simple_lists(m, buyers, shop, self.rules, new_only) for m in simple.METHODS
        }
        scores = {method: average_precision(each, truth) for method, each in lists.items()}
        return TrainingWeek(rows, inputs.matrix(inputs.names), inputs.names, truth, scores)

    def validate(self, model: Ensemble, week: TrainingWeek) -> Array:
        scored = week.rows | {"score": model.predict_matrix(week.matrix)}
        return average_precision(
            self.rules.lists(np.arange(len(week.truth.sizes)), scored), week.truth
        )


def _mean(parts: list[Array]) -> float:
    return float(np.concatenate(parts).mean())

"""Trains the ranker, and holds it against the simple methods."""

from dataclasses import dataclass

import numpy as np

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array
from recsys_assets.methods.metrics import average_precision
from recsys_assets.methods.models.ensemble import Ensemble, Member
from recsys_assets.methods.models.training import Batch, TrainingSet
from recsys_assets.methods.ranking import simple
from recsys_assets.methods.ranking.shop_signals import LARGE_SHOP_USERS
from recsys_assets.methods.ranking.weeks import LEAST_WEEKS, PastWeeks, TrainingWeek, validating

LEAST_HITS = 300
DOWNSAMPLING = 4  # one in so many unbought candidates is trained on
ROUNDS, PATIENCE, MANY_HITS = 160, 20, 100_000
TRIAL_STRIDE = 2
PARAMETERS = {
    "eta": 0.08,
    "min_child_weight": 30,
    "colsample_bytree": 0.5,
    "lambda": 20,
}


@dataclass
class RankerTraining:
    source: PastWeeks
    seed: int
    device: Device

    def fit(self) -> Ensemble:
        weeks, methods = self.source.enough(), simple.simple_methods(self.source.new_only)
        what = "Lists of new items" if self.source.new_only else "Lists"
        hits = sum(int(week.rows["label"].sum()) for week in weeks)
        if len(weeks) < LEAST_WEEKS or hits < LEAST_HITS:
            why = f"{len(weeks)} weeks with {hits} foreseeable purchases are too few for a ranker"
            return Ensemble(methods[0], note=f"{what} use '{methods[0]}': {why}.")
        recent = weeks[: validating(len(weeks))]
        data, weight = self.training_set(weeks)
        rounds, parameters = self.recipe(hits)
        parameters = PARAMETERS | parameters | {"seed": self.seed}
        # The trial only judges the ranker and finds its size, so it may take longer strides.
        hasty = parameters | {"eta": TRIAL_STRIDE * parameters["eta"]}
        held_out = data.group < len(recent)
        trial, _ = data.fit(
            hasty, rounds // TRIAL_STRIDE, weight, held_out, PATIENCE // TRIAL_STRIDE
        )

        score = _mean([self.validate(Ensemble("", [Member(trial)]), week) for week in recent])
        others = {m: _mean([week.simple_scores[m] for week in recent]) for m in methods}
        baseline = max(others, key=others.__getitem__)
        result = f"MAP@12 {score:.4f} against {others[baseline]:.4f} for '{baseline}'"
        result += f" on {len(recent)} held-out week(s)"
        if score <= others[baseline]:
            return Ensemble(
                baseline,
                note=f"{what} use '{baseline}', since the ranker did not beat it: {result}.",
            )
        # With the latest weeks too, which are the most telling.
        final, _ = data.fit(parameters, TRIAL_STRIDE * trial.num_boosted_rounds(), weight)
        return Ensemble(
            "ranker", [Member(final, 1, score)], f"{what}: the ranker reached {result}."
        )

    def recipe(self, hits: int) -> tuple[int, dict[str, float]]:
        """More and deeper trees need much to learn from, and few users to score."""
        if self.source.new_only:  # first purchases are mostly chance
            return ROUNDS, {"max_depth": 4}
        if hits >= MANY_HITS and self.source.past.users <= LARGE_SHOP_USERS:
            return ROUNDS + 100, {"max_depth": 6, "eta": 0.05}
        return ROUNDS, {"max_depth": 5}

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

    def validate(self, model: Ensemble, week: TrainingWeek) -> Array:
        scored = week.rows | {"score": model.predict_matrix(week.matrix)}
        return average_precision(
            self.source.rules.lists(np.arange(len(week.truth.sizes)), scored), week.truth
        )


def _mean(parts: list[Array]) -> float:
    return float(np.nanmean(np.concatenate(parts)))

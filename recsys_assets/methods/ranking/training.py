"""Trains the ranker on past weeks, each seen as of the day before it, and validates it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched

import numpy as np

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.compute.threads import thread_stream
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.methods.metrics import LIST_LENGTH, Truth, average_precision
from recsys_assets.methods.models.ensemble import Ensemble, Member
from recsys_assets.methods.models.training import Batch, TrainingSet
from recsys_assets.methods.ranking import simple
from recsys_assets.methods.ranking.candidates import Sources
from recsys_assets.methods.ranking.features import features
from recsys_assets.methods.ranking.histories import Histories
from recsys_assets.methods.ranking.interests import Interests
from recsys_assets.methods.ranking.neighbours import Neighbours
from recsys_assets.methods.ranking.past import Past
from recsys_assets.methods.ranking.shop_signals import LARGE_SHOP_USERS, ShopSignals
from recsys_assets.methods.trending.scores import Decay

MOST_WEEKS, ENOUGH_ROWS, ENOUGH_HITS = 100, 2_500_000, 150_000
MOST_LINES = 48_000_000  # each week goes through the whole sample
LEAST_WEEKS, LEAST_HITS, WARM_UP_DAYS = 3, 300, 14
VALIDATION_SHARE = 0.2
FRESH_WEEKS, SHARING_WEEKS = 4, 4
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
class TrainingWeek:
    """The candidates of the week's buyers who bought any of them. Others show no ranking."""

    rows: Columns  # user, item, label, weight
    matrix: Array
    names: list[str]
    truth: Truth
    simple_scores: dict[str, Array]  # average precision, by method and buyer, if it may validate


@dataclass
class RankerTraining:
    past: Past
    decay: Decay
    new_only: bool
    seed: int
    device: Device

    @property
    def rules(self) -> Rules:
        return Rules.without_limits(LIST_LENGTH, self.past.catalogue.listable)

    def fit(self) -> Ensemble:
        weeks, methods = self.past_weeks(), simple.simple_methods(self.new_only)
        what = "Lists of new items" if self.new_only else "Lists"
        hits = sum(int(week.rows["label"].sum()) for week in weeks)
        if len(weeks) < LEAST_WEEKS or hits < LEAST_HITS:
            why = f"{len(weeks)} weeks with {hits} foreseeable purchases are too few for a ranker"
            return Ensemble(methods[0], note=f"{what} use '{methods[0]}': {why}.")
        recent = weeks[: _validating(len(weeks))]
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
        if self.new_only:  # first purchases are mostly chance
            return ROUNDS, {"max_depth": 4}
        if hits >= MANY_HITS and self.past.users <= LARGE_SHOP_USERS:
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

    def past_weeks(self) -> list[TrainingWeek]:
        """From the latest back, until there is enough to learn from."""
        first_day = self.past.sample.lines["day"].min(initial=self.past.sample.day)
        most = min(MOST_WEEKS, MOST_LINES // max(len(self.past.sample.lines["day"]), 1))
        days = range(self.past.sample.day - 7, first_day + WARM_UP_DAYS - 2, -7)[:most]
        weeks: list[TrainingWeek] = []
        # Asked for only as they are needed, when it is known which weeks before them were empty.
        tasks = (
            (*each, len(weeks) < _validating(len(days))) for each in self.with_neighbours(days)
        )
        for week in thread_stream(lambda task: self.week_after(*task), tasks):
            weeks += [week] if len(week.matrix) else []
            rows = sum(len(week.matrix) for week in weeks)
            hits = sum(week.rows["label"].sum() for week in weeks)
            if len(weeks) > LEAST_WEEKS and (rows >= ENOUGH_ROWS or hits >= ENOUGH_HITS):
                break
        return weeks

    def with_neighbours(self, days: range) -> Iterator[tuple[int, Neighbours]]:
        """Neighbours cost most of a week's work and change slowly. So older weeks share them, as of
        the earliest of those days, which shows none of them its future."""
        fresh, older = days[:FRESH_WEEKS], days[FRESH_WEEKS:]
        for group in (*zip(fresh), *batched(older, SHARING_WEEKS, strict=False)):
            neighbours = Neighbours.of(self.past.until(min(group)))
            yield from ((day, neighbours) for day in group)

    def week_after(self, day: int, neighbours: Neighbours, may_validate: bool) -> TrainingWeek:
        lines, new_only = self.past.sample.lines, self.new_only
        past = self.past.until(day)
        shop = ShopSignals.as_of(past, neighbours, self.decay)
        coming = rows_of(lines, (lines["day"] > day) & (lines["day"] <= day + 7))
        buyer, local = np.unique(coming["user"], return_inverse=True)
        buyers = Histories.of(
            rows_of(past.sample.users, buyer) | {"user": buyer}, past.sample.lines, day
        )
        truth, users = Truth.of(local, coming["item"], len(buyer)), Interests(buyers, shop)
        if new_only:
            truth = truth.only(sparse.values_at(users.bought, truth.user, truth.item) == 0)

        rows = Sources(shop, new_only).candidates(users)
        scores = {}
        for method in simple.simple_methods(new_only) if may_validate else ():
            scored = simple.simple_scores(method, users, rows)
            lists = simple.fill_up(scored, users, self.rules, new_only, method)
            scores[method] = average_precision(lists, truth)
        label = truth.holds(rows["user"], rows["item"]).astype(np.float32)
        has_hit = segments.total(label, buyers.starts(rows["user"])) > 0
        rows = rows_of(rows | {"label": label}, has_hit[rows["user"]])
        # A large basket's hits each add less to the user's average precision.
        weight = segments.ratio(1, np.sqrt(np.minimum(truth.sizes, LIST_LENGTH)))
        rows["weight"] = weight[rows["user"]]
        inputs = features(users, rows, new_only)
        return TrainingWeek(rows, inputs.matrix(inputs.names), inputs.names, truth, scores)

    def validate(self, model: Ensemble, week: TrainingWeek) -> Array:
        scored = week.rows | {"score": model.predict_matrix(week.matrix)}
        return average_precision(
            self.rules.lists(np.arange(len(week.truth.sizes)), scored), week.truth
        )


def _validating(weeks: int) -> int:
    return max(round(weeks * VALIDATION_SHARE), 1)


def _mean(parts: list[Array]) -> float:
    return float(np.nanmean(np.concatenate(parts)))

"""Trains the ranker on past weeks, each seen as of the day before it, and judges it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.threads import thread_stream
from recsys_assets.lists.rules import Rules
from recsys_assets.metrics import LIST_LENGTH, Truth, average_precision
from recsys_assets.models.ensemble import Ensemble, Member
from recsys_assets.models.training import Batch, TrainingSet
from recsys_assets.purchases.pairs import rows_of
from recsys_assets.purchases.sales_history import SalesHistory
from recsys_assets.recommend import simple
from recsys_assets.recommend.candidates import candidates
from recsys_assets.recommend.features import features
from recsys_assets.recommend.market import Market
from recsys_assets.recommend.shoppers import Shoppers
from recsys_assets.settings import Settings

MOST_WEEKS, ENOUGH_ROWS, ENOUGH_HITS = 100, 2_500_000, 150_000
LEAST_WEEKS, LEAST_HITS, WARM_UP_DAYS = 3, 300, 14
VALIDATION_SHARE = 0.2
THINNING = 4  # one in so many unbought candidates is trained on
ROUNDS, PATIENCE = 160, 20
PARAMETERS = {
    "eta": 0.08,
    "max_depth": 6,
    "min_child_weight": 30,
    "colsample_bytree": 0.5,
    "lambda": 20,
}


@dataclass
class Week:
    """The candidates of the week's buyers who bought any of them. The others teach no order."""

    rows: Columns  # user, item, label, weight
    matrix: Array
    names: list[str]
    truth: Truth
    simple_scores: dict[str, Array]  # average precision, by method and buyer


@dataclass
class Teacher:
    sample: Shoppers
    sales: SalesHistory
    catalogue: Columns
    settings: Settings
    device: Device

    @property
    def rules(self) -> Rules:
        return Rules.without_limits(LIST_LENGTH, self.catalogue["listable"])

    def learn(self) -> Ensemble:
        weeks = self.past_weeks()
        hits = sum(int(week.rows["label"].sum()) for week in weeks)
        if len(weeks) < LEAST_WEEKS or hits < LEAST_HITS:
            why = f"{len(weeks)} weeks with {hits} foreseeable purchases are too few for a ranker"
            return Ensemble(simple.METHODS[0], note=f"Lists use the {simple.METHODS[0]}: {why}.")
        recent = weeks[: max(round(len(weeks) * VALIDATION_SHARE), 1)]
        data, weight = self.training_set(weeks)
        fit = partial(data.fit, PARAMETERS | {"seed": self.settings.seed}, weight=weight)
        trial, _ = fit(ROUNDS, held_out=data.group < len(recent), patience=PATIENCE)

        score = _mean([self.judge(Ensemble("", [Member(trial)]), week) for week in recent])
        others = {m: _mean([week.simple_scores[m] for week in recent]) for m in simple.METHODS}
        rival = max(others, key=others.__getitem__)
        result = f"MAP@12 {score:.4f} against {others[rival]:.4f} for '{rival}'"
        result += f" on {len(recent)} held-out week(s)"
        if score <= others[rival]:
            return Ensemble(
                rival, note=f"Lists use '{rival}', since the ranker did not beat it: {result}."
            )
        final, _ = fit(trial.num_boosted_rounds())  # the latest weeks are the most telling
        return Ensemble("ranker", [Member(final, 1, score)], f"The ranker reached {result}.")

    def training_set(self, weeks: list[Week]) -> tuple[TrainingSet, Array]:
        """The thinned rows, grouped by week, and their weights."""
        rng, batches, weights = np.random.default_rng(self.settings.seed), [], []
        for number, week in enumerate(weeks):
            kept = (week.rows["label"] > 0) | (rng.random(len(week.matrix)) * THINNING < 1)
            group, thinning = np.full(kept.sum(), number), np.full(kept.sum(), THINNING)
            batches.append(Batch(week.matrix[kept], week.rows["label"][kept], group, thinning))
            weights.append(week.rows["weight"][kept])
        weight = np.concatenate(weights)
        return TrainingSet(batches, weeks[0].names, self.device), weight / weight.mean()

    def past_weeks(self) -> list[Week]:
        """From the latest back, until there is enough to learn from."""
        first_day = self.sample.lines["day"].min(initial=self.sample.day)
        days = range(self.sample.day - 7, first_day + WARM_UP_DAYS - 2, -7)[:MOST_WEEKS]
        weeks: list[Week] = []
        for week in thread_stream(self.week_after, days):
            weeks += [week] if len(week.matrix) else []
            rows = sum(len(week.matrix) for week in weeks)
            hits = sum(week.rows["label"].sum() for week in weeks)
            if len(weeks) > LEAST_WEEKS and (rows >= ENOUGH_ROWS or hits >= ENOUGH_HITS):
                break
        return weeks

    def week_after(self, day: int) -> Week:
        lines, new_only = self.sample.lines, self.settings.new_items_only
        past = self.sample.until(day)
        market = Market.as_of(self.sales, past, self.catalogue, self.settings)
        coming = rows_of(lines, (lines["day"] > day) & (lines["day"] <= day + 7))
        buyer, local = np.unique(coming["user"], return_inverse=True)
        buyers = Shoppers.of(rows_of(past.users, buyer) | {"user": buyer}, past.lines, day)
        truth = Truth.of(local, coming["item"], len(buyer))

        rows = candidates(buyers, market, new_only)
        label = truth.holds(rows["user"], rows["item"]).astype(np.float32)
        has_hit = segments.total(label, buyers.starts(rows["user"])) > 0
        rows = rows_of(rows | {"label": label}, has_hit[rows["user"]])
        # A large basket's hits each add less to the user's average precision.
        weight = segments.ratio(1, np.sqrt(np.minimum(truth.sizes, LIST_LENGTH)))
        rows["weight"] = weight[rows["user"]]
        inputs = features(buyers, market, rows)
        lists = {
            m: simple.simple_lists(m, buyers, market, self.rules, new_only) for m in simple.METHODS
        }
        scores = {method: average_precision(each, truth) for method, each in lists.items()}
        return Week(rows, inputs.matrix(inputs.names), inputs.names, truth, scores)

    def judge(self, model: Ensemble, week: Week) -> Array:
        scored = week.rows | {"score": model.predict_matrix(week.matrix)}
        return average_precision(
            self.rules.lists(np.arange(len(week.truth.sizes)), scored), week.truth
        )


def _mean(parts: list[Array]) -> float:
    return float(np.concatenate(parts).mean())

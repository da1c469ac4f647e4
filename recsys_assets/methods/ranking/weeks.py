"""What the ranker learns from: past weeks, each seen as of the day before it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched

import numpy as np

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.compute.threads import thread_stream
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.methods.metrics import LIST_LENGTH, Truth, average_precision
from recsys_assets.methods.ranking import simple
from recsys_assets.methods.ranking.candidates import Sources
from recsys_assets.methods.ranking.features import features
from recsys_assets.methods.ranking.histories import Histories
from recsys_assets.methods.ranking.interests import Interests
from recsys_assets.methods.ranking.neighbours import Neighbours
from recsys_assets.methods.ranking.past import Past
from recsys_assets.methods.ranking.shop_signals import ShopSignals
from recsys_assets.methods.trending.scores import Decay

MOST_WEEKS, ENOUGH_ROWS, ENOUGH_HITS = 100, 2_500_000, 150_000
MOST_LINES = 48_000_000  # each week goes through the whole sample
LEAST_WEEKS, WARM_UP_DAYS = 3, 14
VALIDATION_SHARE = 0.2
FRESH_WEEKS, SHARING_WEEKS = 4, 4


@dataclass
class TrainingWeek:
    """The candidates of the week's buyers who bought any of them. Others show no ranking."""

    rows: Columns  # user, item, label, weight
    matrix: Array
    names: list[str]
    truth: Truth
    simple_scores: dict[str, Array]  # average precision, by method and buyer, if it may validate


@dataclass
class PastWeeks:
    past: Past
    decay: Decay
    new_only: bool

    @property
    def rules(self) -> Rules:
        return Rules.without_limits(LIST_LENGTH, self.past.catalogue.listable)

    def enough(self) -> list[TrainingWeek]:
        """From the latest back, until there is enough to learn from."""
        first_day = self.past.sample.lines["day"].min(initial=self.past.sample.day)
        most = min(MOST_WEEKS, MOST_LINES // max(len(self.past.sample.lines["day"]), 1))
        days = range(self.past.sample.day - 7, first_day + WARM_UP_DAYS - 2, -7)[:most]
        weeks: list[TrainingWeek] = []
        # Asked for only as they are needed, when it is known which weeks before them were empty.
        tasks = ((*each, len(weeks) < validating(len(days))) for each in self.with_neighbours(days))
        for week in thread_stream(lambda task: self.week_after(*task), tasks):
            weeks += [week] if len(week.matrix) else []
            rows = sum(len(week.matrix) for week in weeks)
            hits = sum(week.rows["label"].sum() for week in weeks)
            if len(weeks) > LEAST_WEEKS and (rows >= ENOUGH_ROWS or hits >= ENOUGH_HITS):
                break
        return weeks

    def with_neighbours(self, days: range) -> Iterator[tuple[int, Neighbours | None]]:
        """Neighbours cost most of a week's work and change slowly. So older weeks share them, as of
        the earliest of those days, which shows none of them its future. Lists of new items rest
        on little else, and would lose by it."""
        fresh = len(days) if self.new_only else FRESH_WEEKS
        yield from ((day, None) for day in days[:fresh])
        for group in batched(days[fresh:], SHARING_WEEKS, strict=False):
            shared = Neighbours.of(self.past.until(min(group)))
            yield from ((day, shared) for day in group)

    def week_after(self, day: int, shared: Neighbours | None, may_validate: bool) -> TrainingWeek:
        lines, new_only = self.past.sample.lines, self.new_only
        past = self.past.until(day)
        shop = ShopSignals.as_of(past, shared or Neighbours.of(past), self.decay)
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


def validating(weeks: int) -> int:
    """How many of so many weeks are held out."""
    return max(round(weeks * VALIDATION_SHARE), 1)

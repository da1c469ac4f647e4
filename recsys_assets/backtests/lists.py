"""Scores each kind of a user's list, and its baselines, at one cut-off."""

import numpy as np
import pyarrow.compute as pc

from recsys_assets.backtests.cutoffs import Cutoff, Scores
from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods import metrics
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.methods.metrics import Truth
from recsys_assets.methods.named.steps import fill_slots, rules_of
from recsys_assets.methods.purchases.pairs import decay_weight
from recsys_assets.methods.ranking import simple
from recsys_assets.methods.ranking.histories import USER_COLUMNS, Histories
from recsys_assets.methods.ranking.interests import Interests
from recsys_assets.methods.ranking.shop_signals import ShopSignals
from recsys_assets.steps.parameters import call


class ListScores:
    def __init__(self, cut: Cutoff) -> None:
        self.table, self.settings, facts = cut.run.table, cut.run.store.settings, cut.run.facts
        histories = Histories.of(
            self.table("users").arrays(*USER_COLUMNS), cut.past, facts.last_day
        )
        self.users = Interests(histories, call(ShopSignals.of, self.table, self.settings))
        self.items = self.table("items").read()
        self.rules = Rules.of(self.items, self.table("unavailable").arrays(), self.settings)
        self.bought = bought = Truth.of(cut.hidden["user"], cut.hidden["item"], facts.users)
        is_repeat = cut.owned.holds(bought.user, bought.item)
        self.repeats, self.firsts = bought.only(is_repeat), bought.only(~is_repeat)
        self.is_known = cut.owned.sizes > 0

    def recommend(self) -> tuple[Scores, dict[str, float]]:
        """Also returns each method's share of the catalogue."""
        new_only = self.settings.new_items_only  # such lists are not meant to foresee repeats
        lists, scores = self._ranked(
            "recommend",
            "recommendations",
            "candidates",
            self.firsts if new_only else self.bought,
            new_only,
        )
        for method, said in lists.items():
            for kind, part in (("repeat", self.repeats), ("new", self.firsts)):
                scores[method, f"map@12_{kind}"] = metrics.average_precision(said, part)
                scores[method, f"recall_{kind}"] = metrics.recall(said, part)
        sold = len(self.users.shop.best_sellers) or 1
        return scores, {m: min(len(np.unique(said["item"])) / sold, 1) for m, said in lists.items()}

    def discover(self) -> Scores:
        """On the first purchases of users who had bought something else before."""
        truth = self.firsts.only(self.is_known[self.firsts.user])
        return self._ranked("discover", "discoveries", "discovery_candidates", truth, True)[1]

    def named(self, name: str) -> Scores:
        """Against the same slots and rules, filled with the latest purchases and best sellers."""
        recipe, pairs = self.settings.lists[name], self.users.histories.pairs
        latest = {
            "user": pairs.user,
            "item": pairs.item,
            "score": decay_weight(pairs.last("age"), 30),
        }
        nothing = rows_of(latest | {"reason": pairs.item}, slice(0)) if recipe.new else None
        rules = rules_of(name, recipe, self.rules, self.items)
        lists = {
            "lists": arrays(self.table("named_lists").read().filter(pc.field("list") == name)),
            "latest and best sellers": fill_slots(recipe, rules, self.users, latest, nothing),
        }
        return {
            (method, metric.__name__): metric(said, self.bought)
            for method, said in lists.items()
            for metric in (metrics.precision, metrics.recall)
        }

    def _ranked(
        self, goal: str, table: str, candidates_table: str, truth: Truth, new_only: bool
    ) -> tuple[dict[str, Columns], Scores]:
        lists, candidates = (
            {goal: self.table(table).arrays()},
            self.table(candidates_table).arrays(),
        )
        for method in simple.simple_methods(new_only):
            if method == "trending":
                lists[method] = self.table("trending_lists").arrays()
            else:
                scored = simple.simple_scores(method, self.users, candidates)
                lists[method] = simple.fill_up(scored, self.users, self.rules, new_only, method)
        scores = {(goal, "candidate_recall"): metrics.recall(candidates, truth)}
        for method, said in lists.items():
            scores |= {
                (method, "map@12"): metrics.average_precision(said, truth),
                (method, "recall"): metrics.recall(said, truth),
                (method, "ndcg"): metrics.ndcg(said, truth, self.settings.top_k),
            }
        return lists, scores

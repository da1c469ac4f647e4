"""Replays the ordering over past weeks, beside the rule "keep so many weeks of cover"."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio
from recsys_assets.facts import to_date
from recsys_assets.methods.demand.forecast import Shop
from recsys_assets.methods.stock.policy import Position, in_packs, needs
from recsys_assets.settings import Settings

ORDERS, LEAST_WEEKS = 6, 8  # the latter before the first order
MOST_SERIES = 3_000
USUAL_WEEKS = 8  # over which the rule takes its mean
SAFETY_WEEKS = (0, 1, 2, 4)  # the rule is given the best of these, in hindsight
# Given the week, the stock, and the units that arrive in each week from it on.
Policy = Callable[[int, Array, Array], Array]


@dataclass
class Replay:
    """In whole weeks. Sales stand in for demand, so what was lost then is not seen."""

    sold: Array  # series by weeks
    usual: Array  # the rule's mean before each week
    weeks: range
    review: int
    lead: Array  # by series
    terms: tuple[Array, Array]  # pack size and minimum

    def play(self, policy: Policy, service_level: float) -> dict[str, Any]:
        """Both policies start with the usual sales on hand and on their way. Weeks that no order
        can reach do not count."""
        series, start = np.arange(len(self.lead)), self.weeks.start
        stock, arriving = (
            np.zeros(len(series)),
            np.zeros((len(series), self.weeks.stop + self.lead.max())),
        )
        waits = np.arange(arriving.shape[1]) - start < self.lead[:, None]
        arriving += waits * self.usual[:, [start]].round()
        asked = lost = held = 0.0
        for week in self.weeks:
            if (week - start) % self.review == 0:
                units = in_packs(policy(week, stock, arriving[:, week:]), *self.terms)
                arriving[series, week + self.lead] += units
            left, counts = stock + arriving[:, week] - self.sold[:, week], week >= start + self.lead
            stock = np.maximum(left, 0)
            asked += self.sold[counts, week].sum()
            lost, held = lost + (stock - left)[counts].sum(), held + stock[counts].sum()
        holding = (1 - service_level) / service_level / self.review  # a week's, in lost sales
        return {
            "fill_rate": {"mean": float(1 - lost / asked)} if asked else None,
            "weeks_of_stock": {"mean": float(held / asked)} if asked else None,
            "cost": {"mean": float(lost + holding * held)},
        }

    def keeping(self, safety_weeks: int) -> Policy:
        def policy(week: int, stock: Array, arriving: Array) -> Array:
            cover = (self.lead + self.review + safety_weeks) * self.usual[:, week]
            return np.round(cover - stock - arriving.sum(axis=1))

        return policy


def replay_orders(
    shop: Shop, levels: Columns, settings: Settings, device: Device
) -> dict[str, Any]:
    """Entries for metrics.json; none if the history is too short. `levels` are the stock rows."""
    history, review = shop.history(), max(round(settings.review_days / 7), 1)
    usual_lead = (
        np.median(levels["lead_time_days"]) if len(levels["item"]) else settings.lead_time_days
    )
    start = max(history.weeks - ORDERS * review - round(usual_lead / 7), LEAST_WEEKS)
    series = np.flatnonzero(history.units[:, max(start - 13, 0) : start].any(axis=1))
    if start + round(usual_lead / 7) >= history.weeks or not len(series):
        return {}
    rng = np.random.default_rng(settings.seed)
    series = np.sort(rng.choice(series, min(len(series), MOST_SERIES), replace=False))

    def term(name: str, otherwise: float) -> Array:
        by_item = np.full(shop.facts.items + 1, otherwise, float)
        by_item[levels["item"]] = levels[name]
        return by_item[history.item[series]]

    lead = np.round(term("lead_time_days", settings.lead_time_days) / 7).astype(int)
    units, time = [
        np.cumsum(np.pad(each[series], ((0, 0), (USUAL_WEEKS + 1, 0))), axis=1)
        for each in (history.units, history.on_sale)
    ]
    usual = ratio(
        units[:, USUAL_WEEKS:] - units[:, :-USUAL_WEEKS],
        time[:, USUAL_WEEKS:] - time[:, :-USUAL_WEEKS],
        0,
    )
    terms = term("pack_size", 1), term("min_order", 0)
    replay = Replay(
        history.by_week(shop.sales["units"])[series],
        usual,
        range(start, history.weeks),
        review,
        lead,
        terms,
    )
    ahead = int(lead.max()) + review
    model = shop.model(history, start, ahead, settings.seed, device)

    def ours(week: int, stock: Array, arriving: Array) -> Array:
        own, weeks = np.nonzero(arriving)
        position = Position(stock, 7 * lead, own, 7 * weeks, arriving[own, weeks], terms[0] % 1 > 0)
        return needs(
            model.outlook(week - 1, series, ahead),
            position,
            7 * review,
            settings.service_level,
            series,
        )[0]

    rules = {
        weeks: replay.play(replay.keeping(weeks), settings.service_level) for weeks in SAFETY_WEEKS
    }
    best = min(rules, key=lambda weeks: rules[weeks]["cost"]["mean"])
    return {
        "stock": {
            "stock": replay.play(ours, settings.service_level),
            "weeks of cover": rules[best],
        },
        "replay": {
            "from": str(to_date(int(history.week_end(start)) - 6)),
            "weeks": len(replay.weeks),
            "series": len(series),
            "weeks_of_cover": math.ceil(np.median(lead)) + review + best,
        },
    }

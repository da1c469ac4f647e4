"""Trains the customer model on earlier cut-offs, each seen as it was then."""

from typing import NamedTuple

import numpy as np
import xgboost

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.threads import thread_count
from recsys_assets.methods.customers.bg_nbd import BgNbd
from recsys_assets.methods.customers.model import (
    SIMPLE_METHOD,
    WEEK,
    CustomerModel,
    Formulas,
    Snapshot,
    Target,
    targets_for,
)
from recsys_assets.methods.customers.visits import Visits
from recsys_assets.methods.models.ensemble import Ensemble, Member
from recsys_assets.methods.purchases.pairs import decay_weight

MOST_DAYS, WARM_UP_DAYS = 790, 42
MOST_ROWS, LEAST_ROWS, LEAST_CASES = 200_000, 1_000, 400
ROUNDS, BINS = {"chance": 60, "orders": 120, "spend": 120}, 64
PARAMETERS = {"eta": 0.08, "max_depth": 4, "colsample_bytree": 0.6, "max_bin": BINS}
LEAST_IN_LEAF = 150  # about, in rows
YEAR, USUAL_SWING = 364, 0.3  # of the level, for no reason that returns
VALUABLE_SHARE, NEARLY = 1 / 3, 0.8  # someone who has paused has fallen a little behind


class Cutoff(NamedTuple):
    snapshot: Snapshot
    matrix: Array

    @property
    def day(self) -> int:
        return self.snapshot.visits.day


def train(
    visits: Visits, chance_days: int, value_days: int, seed: int, device: Device
) -> CustomerModel:
    formulas = Formulas.of(visits, BgNbd())
    today = Snapshot(visits, formulas)
    names, boosters = today.inputs().names, []
    cutoffs = _cutoffs(visits, formulas, names)
    targets = targets_for(chance_days, value_days, formulas.order_value > 0)
    for target in targets:
        past = [each for each in cutoffs if each.day + target.days <= visits.day]
        outcomes = [_outcome(visits, each.snapshot, target) for each in past]
        if _is_enough(outcomes, target):
            ages = np.array([visits.day - each.day for each in cutoffs])
            levels = np.array([_level(visits, each.snapshot, target) for each in cutoffs])
            booster = _fit(past, outcomes, levels[-len(past) :], target, seed, device)
            level = _coming_level(levels, ages, target.days)
            booster.feature_names = names
            boosters.append(booster)
            formulas.corrected.append((target, level))
    model = CustomerModel(formulas, _described(boosters, targets, formulas))
    unpriced = visits.rows["unpriced"].sum() / max(visits.rows["lines"].sum(), 1)
    if formulas.order_value and unpriced > 0.02:
        note = f"Spend leaves out the {unpriced:.0%} of purchases without a price."
        model.trees.note = f"{model.trees.note} {note}".strip()
    if len(visits.users):
        value = np.nan_to_num(visits.spend) if formulas.order_value else visits.count
        formulas.high_value = NEARLY * float(np.quantile(value, 1 - VALUABLE_SHARE))
        (in_a_week,) = model.predict(today, [Target("chance", WEEK)]).values()
        formulas.high_week_chance = min(2 * float(in_a_week.mean()), 0.5)
    return model


def _cutoffs(visits: Visits, formulas: Formulas, names: list[str]) -> list[Cutoff]:
    """From the latest back. In a large shop, each has another share of the users."""
    first_day = int(visits.rows["day"].min(initial=visits.day))
    days = range(visits.day - 7, max(first_day + WARM_UP_DAYS, visits.day - MOST_DAYS), -7)
    if len(visits.users) * len(days) > MOST_ROWS:
        days = days[1::2]
    shares, cutoffs = 1 + len(visits.users) * len(days) // MOST_ROWS, []
    for number, day in enumerate(days):
        then = visits.where(visits.rows["user"] % shares == number % shares, day)
        if len(then.users):
            formulas = Formulas.of(then, formulas.bg_nbd)
            snapshot = Snapshot(then, formulas)
            cutoffs.append(Cutoff(snapshot, snapshot.inputs().matrix(names)))
    return cutoffs


def _outcome(visits: Visits, then: Snapshot, target: Target) -> Array:
    unit = (then.formulas.order_value or np.inf) if target.kind == "spend" else 1
    return target.outcome(visits, then.visits.day, then.visits.users) / unit


def _is_enough(outcomes: list[Array], target: Target) -> bool:
    rows, cases = sum(map(len, outcomes)), sum(map(np.count_nonzero, outcomes))
    if target.kind == "chance":
        cases = min(cases, rows - cases)
    return len(outcomes) > 2 and rows >= LEAST_ROWS and cases >= LEAST_CASES


def _fit(
    past: list[Cutoff],
    outcomes: list[Array],
    levels: Array,
    target: Target,
    seed: int,
    device: Device,
) -> xgboost.Booster:
    """The whole shop has good and bad months, so each cut-off has a level of its own, and the trees
    learn only how customers differ."""
    bases = [target.link(each.snapshot.base(target)) for each in past]
    ages, sizes = np.array([past[0].day - each.day for each in past]), list(map(len, outcomes))
    margin = np.concatenate(bases) + np.repeat(levels, sizes)
    data = xgboost.QuantileDMatrix(
        np.concatenate([each.matrix for each in past]),
        np.concatenate(outcomes),
        weight=np.repeat(decay_weight(ages, 180), sizes),
        base_margin=margin,
        max_bin=BINS,
        nthread=thread_count(),
    )
    settings = PARAMETERS | {
        "objective": "binary:logistic" if target.kind == "chance" else "count:poisson",
        "min_child_weight": LEAST_IN_LEAF * target.variance(target.inverse(margin)).mean(),
        "seed": seed,
        "device": device.name,
        "nthread": thread_count(),
    }
    return xgboost.train(settings, data, ROUNDS[target.kind])


def _level(visits: Visits, then: Snapshot, target: Target) -> float:
    """The shift that makes the total right, by Newton's method, and near 0 on few cases. A recent
    cut-off is judged by the days that have passed."""
    target = target._replace(days=min(target.days, visits.day - then.visits.day))
    base, outcome = target.link(then.base(target)), _outcome(visits, then, target)
    level = 0.0
    for _ in range(8):
        expected = target.inverse(base + level)
        slope = target.variance(expected)
        level += np.clip(((outcome - expected).sum() - 4 * level) / (slope.sum() + 4), -1, 1)
    return level


def _coming_level(levels: Array, ages: Array, days: int) -> float:
    """The latest levels, and how they went on a year ago, as far as that exceeds a usual swing."""

    def latest(weight: Array) -> float:
        return float(np.average(levels, weights=weight * decay_weight(ages, 60)))

    passed = np.minimum(ages / days, 1)
    level, known_then = latest(passed), ages >= YEAR + days
    if (ages == YEAR).any():
        usual = latest(known_then) if known_then.any() else np.median(levels)
        season = float(levels[ages == YEAR][0] - usual)
        level += season**3 / (season**2 + USUAL_SWING**2)
    return level


def _described(
    boosters: list[xgboost.Booster], targets: list[Target], formulas: Formulas
) -> Ensemble:
    members = [Member(booster, 1 / len(boosters)) for booster in boosters]
    if not members:
        why = "the shop is too young or too small to train a model"
        return Ensemble(SIMPLE_METHOD, note=f"Customers are scored by {SIMPLE_METHOD}: {why}.")
    plain = [each for each in targets if each not in dict(formulas.corrected)]
    which = ", ".join(f"{kind} in {days} days" for kind, days in plain)
    note = f"Customers: too little history for a model of {which}, so {SIMPLE_METHOD} stands alone."
    return Ensemble(f"{SIMPLE_METHOD}, corrected by XGBoost", members, note * bool(plain))

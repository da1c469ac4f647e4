"""Features of the user: one value for each target."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import only, ratio
from recsys_assets.reorder.features.base import DAYPARTS, FIVE, Features, Scene, describe, known
from recsys_assets.reorder.history import History

USER = Features()


def is_none(history: History) -> Array:
    """For each order: it held no item bought earlier, though there was an earlier order."""
    return (history.orders["reorders"] == 0) & (history.orders["order_number"] > 1)


def days_since_prior(history: History) -> Array:
    day = history.orders["day"]
    return only(history.orders["order_number"] > 1, day - np.roll(day, 1))


@USER.group("core")
def latest_orders(scene: Scene) -> Columns:
    history, orders = scene.history, scene.history.orders
    reordered, gap = ratio(orders["reorders"], orders["size"], 0), days_since_prior(history)
    columns = {"days_order_mean": segments.summary(gap, history.order_starts).mean}
    for t in (1, 2, 3):
        columns |= {
            f"t{t}_reordered_ratio": history.recent(reordered, t),
            f"t{t}_is_none": history.recent(is_none(history), t),
            f"t{t}_ordered_item": history.recent(orders["size"], t),
            f"t{t}_days_since_prior_order": history.recent(gap, t),
        }
    return columns | describe("user_order_size_{}", orders["size"], history.order_starts, *FIVE)


@USER.group("decayed")
def habits(scene: Scene) -> Columns:
    history, orders = scene.history, scene.history.orders
    later = orders["order_number"] > 1
    usual_gap = segments.summary(days_since_prior(history), history.order_starts).mean
    columns = {
        "user_items": np.diff(history.pair_starts),
        "user_wait_over_usual": ratio(history.recent(scene.order_age, 1) + 1, usual_gap + 1),
    }
    for half_life in (3, 20):
        weight = scene.order_weights("orders", half_life)
        size, reorders = (history.per_user(weight * orders[name]) for name in ("size", "reorders"))
        chances, nones = (history.per_user(weight * marks) for marks in (later, is_none(history)))
        later_size = history.per_user(weight * later * orders["size"])
        columns |= {
            f"user_size_{half_life}_orders": ratio(size, history.per_user(weight)),
            f"user_reorders_{half_life}_orders": ratio(reorders, chances),
            f"user_reorder_share_{half_life}_orders": ratio(reorders, later_size),
            f"user_none_rate_{half_life}_orders": ratio(nones, chances),
        }
    for days in (3, 10, 30):
        lines = orders["size"] * (scene.order_age <= days)
        columns[f"user_lines_last_{days}_days"] = history.per_user(lines)
    return columns


@USER.group("decayed")
def orders_at_the_targets_time(scene: Scene) -> Columns:
    """A quick stop on a weekday evening is another errand than Saturday's large shop."""
    history, orders = scene.history, scene.history.orders
    gap, wait = days_since_prior(history), history.recent(scene.order_age, 1)[orders["user"]]
    like_wait = np.nan_to_num(np.exp(-2 * np.abs(np.log1p(gap) - np.log1p(wait))))
    last_hour = history.recent(known(orders["hour"]), 1)
    columns = {"delta_hour_t1": known(scene.target["hour"]) - last_hour}

    def mean(values: Array, weight: Array) -> tuple[Array, Array]:
        """The weighted mean, drawn toward the plain one, and the plain one."""
        usual = ratio(history.per_user(values), history.length)
        return ratio(history.per_user(weight * values) + usual, history.per_user(weight) + 1), usual

    for name, weight in (scene.likeness | {"wait": like_wait}).items():
        reorders, usual_reorders = mean(orders["reorders"], weight)
        columns |= {
            f"user_share_like_{name}": ratio(history.per_user(weight), history.length),
            f"user_reorders_like_{name}": ratio(reorders, usual_reorders),
            f"user_none_rate_like_{name}": mean(is_none(history), weight)[0],
        }
    return columns


@USER.group("published")
def repeats_of_previous_orders(scene: Scene) -> Columns:
    history, orders = scene.history, scene.history.orders
    columns: Columns = {}
    for window in range(1, 6):
        share = ratio(history.per_order(history.gap_orders <= window), orders["size"])
        share = only(orders["order_number"] > 1, share)
        columns |= {
            f"t{t}_repeat_previous_ratio_w{window}": history.recent(share, t) for t in (1, 2, 3)
        }
    first_time = orders["size"] - orders["reorders"]
    columns |= {f"t{t}_unreordered_sum": history.recent(first_time, t) for t in (1, 2, 3)}
    return columns | {f"t{t}_is_none": history.recent(is_none(history), t) for t in range(4, 20)}


@USER.group("published")
def time_slots(scene: Scene) -> Columns:
    history, orders = scene.history, scene.history.orders
    days = {str(dow): orders["dow"] == dow for dow in range(7)}
    parts = {
        name: only(orders["hour"] >= 0, orders["hour"] // 6 == at)
        for at, name in enumerate(DAYPARTS)
    }
    both = {f"{dow}_{part}": days[dow] * parts[part] for dow in days for part in parts}
    purchases = history.per_user(orders["size"])
    columns: Columns = {}
    for kind, slots in (("dow", days), ("daypart", parts), ("dow_daypart", both)):
        for slot, inside in slots.items():
            count = history.per_user(orders["size"] * inside)
            columns[f"user_{kind}_freq_{slot}"] = count
            columns[f"user_{kind}_norm_{slot}"] = ratio(count, purchases, 0)
    return columns


@USER.group("published")
def name_flags(scene: Scene) -> Columns:
    history, pairs = scene.history, scene.history.pairs
    purchases = history.per_user(history.orders["size"])
    columns: Columns = {}
    for name, flag in scene.catalogue.items():
        if name.startswith("item_is_"):
            count = segments.total(pairs.count * flag[pairs.item], history.pair_starts)
            pattern = name.removeprefix("item_is_")
            columns |= {f"{pattern}_cnt": count, f"{pattern}_ratio": ratio(count, purchases, 0)}
    return columns


@USER.group("core")
def target_place(scene: Scene) -> Columns:
    history = scene.history
    return {
        "order_number": scene.target["order_number"],
        "days_since_prior_order": history.recent(scene.order_age, 1),
        "days_since_first_order": segments.summary(scene.order_age, history.order_starts).max,
    }

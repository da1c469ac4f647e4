"""Features of the user: one value for each target."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import only, ratio
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.reorder.features.base import (
    DAYPARTS,
    FIVE,
    Features,
    Snapshot,
    known,
    statistics_of,
)
from recsys_assets.methods.reorder.history import History

USER = Features()


def is_none(history: History) -> Array:
    """For each order: it held no item bought earlier, though there was an earlier order."""
    return (history.orders["reorders"] == 0) & (history.orders["order_number"] > 1)


def days_since_prior(history: History) -> Array:
    day = history.orders["day"]
    return only(history.orders["order_number"] > 1, day - np.roll(day, 1))


@USER.group("core")
@described({
    "days_order_mean": "days between their orders",
    "t{1,2,3}_reordered_ratio": "share of reorders, {0} order(s) ago",
    "t{1,2,3}_is_none": "nothing reordered, {0} order(s) ago",
    "t{1,2,3}_ordered_item": "their order's size, {0} order(s) ago",
    "t{1,2,3}_days_since_prior_order": "the wait before it, {0} order(s) ago",
    "user_order_size_{min,mean,median,max,std}": "size of their orders",
})  # fmt: skip
def latest_orders(snapshot: Snapshot) -> Columns:
    history, orders = snapshot.history, snapshot.history.orders
    reordered, gap = ratio(orders["reorders"], orders["size"], 0), days_since_prior(history)
    columns = {"days_order_mean": segments.summary(gap, history.order_starts).mean}
    for t in (1, 2, 3):
        columns |= {
            f"t{t}_reordered_ratio": history.recent(reordered, t),
            f"t{t}_is_none": history.recent(is_none(history), t),
            f"t{t}_ordered_item": history.recent(orders["size"], t),
            f"t{t}_days_since_prior_order": history.recent(gap, t),
        }
    return columns | statistics_of(
        "user_order_size_{}", orders["size"], history.order_starts, *FIVE
    )


@USER.group("decayed")
@described({
    "user_items": "different items they have bought",
    "user_wait_over_usual": "time since their last order, over the usual",
    "user_size_{3,20}_orders": "their order size (mostly the last {0} orders)",
    "user_reorders_{3,20}_orders": "their reorders per order (mostly the last {0} orders)",
    "user_reorder_share_{3,20}_orders": "their share of reorders (mostly the last {0} orders)",
    "user_none_rate_{3,20}_orders": "their share of None orders (mostly the last {0} orders)",
    "user_lines_last_{3,10,30}_days": "their purchases in the last {0} days",
})  # fmt: skip
def habits(snapshot: Snapshot) -> Columns:
    history, orders = snapshot.history, snapshot.history.orders
    later = orders["order_number"] > 1
    usual_gap = segments.summary(days_since_prior(history), history.order_starts).mean
    columns = {
        "user_items": np.diff(history.pair_starts),
        "user_wait_over_usual": ratio(history.recent(snapshot.order_age, 1) + 1, usual_gap + 1),
    }
    for half_life in (3, 20):
        weight = snapshot.order_weights("orders", half_life)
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
        lines = orders["size"] * (snapshot.order_age <= days)
        columns[f"user_lines_last_{days}_days"] = history.per_user(lines)
    return columns


@USER.group("core")
@described({
    "delta_hour_t1": "hours from the time of their last order",
})  # fmt: skip
def hour_shift(snapshot: Snapshot) -> Columns:
    last_hour = snapshot.history.recent(known(snapshot.history.orders["hour"]), 1)
    return {"delta_hour_t1": known(snapshot.target["hour"]) - last_hour}


@USER.group("decayed")
@described({
    "user_share_like_{dow,hour,wait}": "their orders with a similar {0}",
    "user_reorders_like_{dow,hour,wait}": "their reorders with a similar {0}",
    "user_none_rate_like_{dow,hour,wait}": "their None orders with a similar {0}",
})  # fmt: skip
def orders_at_the_targets_time(snapshot: Snapshot) -> Columns:
    """A quick stop on a weekday evening is another kind of order than Saturday's large shop."""
    history, orders = snapshot.history, snapshot.history.orders
    gap, wait = days_since_prior(history), history.recent(snapshot.order_age, 1)[orders["user"]]
    like_wait = np.nan_to_num(np.exp(-2 * np.abs(np.log1p(gap) - np.log1p(wait))))
    columns: Columns = {}

    def mean(values: Array, weight: Array) -> tuple[Array, Array]:
        """The weighted mean, drawn toward the plain one, and the plain one."""
        usual = ratio(history.per_user(values), history.length)
        return ratio(history.per_user(weight * values) + usual, history.per_user(weight) + 1), usual

    for name, weight in (snapshot.similarity | {"wait": like_wait}).items():
        reorders, usual_reorders = mean(orders["reorders"], weight)
        columns |= {
            f"user_share_like_{name}": ratio(history.per_user(weight), history.length),
            f"user_reorders_like_{name}": ratio(reorders, usual_reorders),
            f"user_none_rate_like_{name}": mean(is_none(history), weight)[0],
        }
    return columns


@USER.group("published")
@described({
    "t{1,2,3}_repeat_previous_ratio_w{1,2,3,4,5}": "share of recent repeats, {0} order(s) ago",
    "t{1,2,3}_unreordered_sum": "first-time items, {0} order(s) ago",
    "t{4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19}_is_none": "nothing reordered, {0} order(s) ago",
})  # fmt: skip
def repeats_of_previous_orders(snapshot: Snapshot) -> Columns:
    history, orders = snapshot.history, snapshot.history.orders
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
@described({
    "user_{dow,daypart,dow_daypart}_{freq,norm}_*": "their purchases in one slot of the week",
})  # fmt: skip
def time_slots(snapshot: Snapshot) -> Columns:
    history, orders = snapshot.history, snapshot.history.orders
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
@described({
    "*_cnt": "their purchases marked as {0}",
    "*_ratio": "their purchases marked as {0}",
})  # fmt: skip
def name_flags(snapshot: Snapshot) -> Columns:
    history, pairs = snapshot.history, snapshot.history.pairs
    purchases = history.per_user(history.orders["size"])
    columns: Columns = {}
    for name, flag in snapshot.catalogue.items():
        if name.startswith("item_is_"):
            count = segments.total(pairs.count * flag[pairs.item], history.pair_starts)
            pattern = name.removeprefix("item_is_")
            columns |= {f"{pattern}_cnt": count, f"{pattern}_ratio": ratio(count, purchases, 0)}
    return columns


@USER.group("core")
@described({
    "order_number": "their number of orders",
    "days_since_prior_order": "days since their last order",
    "days_since_first_order": "days since their first order",
})  # fmt: skip
def target_place(snapshot: Snapshot) -> Columns:
    history = snapshot.history
    return {
        "order_number": snapshot.target["order_number"],
        "days_since_prior_order": history.recent(snapshot.order_age, 1),
        "days_since_first_order": segments.summary(snapshot.order_age, history.order_starts).max,
    }

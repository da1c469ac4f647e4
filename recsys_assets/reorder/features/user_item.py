"""Features of one user's history of one candidate."""

import numpy as np

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import only, ratio
from recsys_assets.purchases.pairs import halving
from recsys_assets.reorder.features.base import FIVE, Features, Scene, describe
from recsys_assets.reorder.features.succession import MOST_FROM_ONE_ORDER
from recsys_assets.reorder.history import History

USER_ITEM = Features()
RATE = "buy_rate_20_orders"  # thins the training rows, and stands in for the model on thin data


def in_order(history: History, back: int) -> Array:
    return history.pairs.total(history.back == back) > 0


@USER_ITEM.group("core")
def counts(scene: Scene) -> Columns:
    history, pairs = scene.history, scene.history.pairs
    length, recent = scene.of_user(history.length), history.back <= 5
    bought_n5 = pairs.total(recent)
    chance = history.back[pairs.starts[:-1]]
    chance_n5 = segments.summary(only(recent, history.back), pairs.starts).max
    return {
        "total_buy": pairs.count,
        "total_buy_ratio": ratio(pairs.count, length),
        "total_buy_n5": bought_n5,
        "total_buy_ratio_n5": ratio(bought_n5, np.minimum(length, 5)),
        "chance": chance,
        "order_ratio_by_chance": ratio(pairs.count, chance),
        "chance_n5": chance_n5,
        "order_ratio_by_chance_n5": ratio(bought_n5, chance_n5),
        "order_number_diff": history.at_last(history.back),
    }


@USER_ITEM.group("core")
def gaps(scene: Scene) -> Columns:
    history, starts = scene.history, scene.history.pairs.starts
    wait = scene.wait
    gap = segments.statistics(history.gap_days, starts, "min", "mean", "median", "max")
    recent = only(history.back <= 5, history.gap_days)
    return {
        "days_since_last_order_this_item": wait,
        "useritem_orders_days_max": gap["max"],
        **{f"useritem_order_days_{name}": gap[name] for name in ("min", "mean", "median")},
        **describe("useritem_order_days_{}_n5", recent, starts, "median", "max"),
        "days_last_order_max": wait - gap["max"],
        "days_last_order_min": wait - gap["min"],
        "wait_over_usual_gap": ratio(wait + 1, gap["median"] + 1),
        "wait_over_item_gap": ratio(
            wait + 1, scene.items["item_order_days_mean"][history.pairs.item] + 1
        ),
    }


@USER_ITEM.group("core")
def cart_positions(scene: Scene) -> Columns:
    history = scene.history
    return describe(
        "useritem_{}_pos_cart", history.line("position"), history.pairs.starts, "sum", "mean"
    )


@USER_ITEM.group("decayed")
def decayed_rates(scene: Scene) -> Columns:
    """The share of the user's orders that held the item, the recent ones counting most."""
    memories = {"orders": (2, 6, 20), "days": (10, 40, 120)}
    return {
        f"buy_rate_{half_life}_{unit}": scene.rate(scene.order_weights(unit, half_life))
        for unit, half_lives in memories.items()
        for half_life in half_lives
    }


@USER_ITEM.group("decayed")
def recency(scene: Scene) -> Columns:
    """Measured in lines too, since a small order that lacks the item says less than a large one."""
    history, pairs, order = scene.history, scene.history.pairs, scene.history.order_of_line
    size, weight = history.orders["size"], scene.order_weights("orders", 6)
    recent_lines = scene.of_user(history.per_user(weight * size))
    so_far, latest = np.cumsum(size), scene.of_user(history.order_starts[1:] - 1)
    return {
        "share_of_recent_lines": pairs.total(weight[order]) / recent_lines,
        "lines_since_last_buy": so_far[latest] - so_far[history.at_last(order)],
        "recent_pattern": pairs.total(halving(history.back, 1)),
        "days_since_first_buy": scene.order_age[order[pairs.starts[:-1]]],
    }


@USER_ITEM.group("decayed")
def category_habits(scene: Scene) -> Columns:
    """Whether the user is due for the category, and whether a rival item has taken over."""
    history, pairs = scene.history, scene.history.pairs
    category = scene.catalogue["category"][pairs.item]
    order = segments.order_by(pairs.user, category)
    starts = segments.run_starts(pairs.user[order], category[order])
    group = np.empty(len(order), np.int32)
    group[order] = segments.owners(starts)
    weight = scene.order_weights("orders", 6)
    bought = pairs.total(weight[history.order_of_line])
    wait = scene.wait
    in_category = segments.total(bought[order], starts)[group]
    category_wait = segments.summary(wait[order], starts).min[group]
    items = np.diff(starts)[group]
    columns = {
        "user_aisle_rate": in_category / scene.of_user(history.per_user(weight)),
        "share_of_aisle": bought / in_category,
        "days_since_aisle": category_wait,
        "days_replaced_in_aisle": wait - category_wait,
        "user_aisle_loyalty": segments.total(pairs.count[order], starts)[group] / items,
    }
    return {name: only(category > 0, values) for name, values in columns.items()}


@USER_ITEM.group("detail")
def errands(scene: Scene) -> Columns:
    """Whether the item is bought at times like the target's, and in small or large orders."""
    history, pairs, orders = scene.history, scene.history.pairs, scene.history.orders
    weight, size = scene.order_weights("orders", 30), history.line("size")
    shares = pairs.total(ratio(weight, orders["size"])[history.order_of_line])
    places = pairs.total((history.line("position") - np.float32(0.5)) / size)
    return {
        **{
            f"buy_rate_like_{name}": scene.rate((likeness + np.float32(0.1)) * weight)
            for name, likeness in scene.likeness.items()
        },
        "useritem_cooccur_mean": pairs.total(size) / pairs.count,
        "share_of_own_orders": shares / scene.of_user(history.per_user(weight)),
        "relative_position": places / pairs.count,
        "last_gap_orders": history.at_last(history.gap_orders),
        "last_gap_days": history.at_last(history.gap_days),
    }


@USER_ITEM.group("published")
def spreads(scene: Scene) -> Columns:
    history, starts = scene.history, scene.history.pairs.starts
    position, recent = history.line("position"), history.back <= 5
    own = segments.statistics(history.line("size"), starts, "min", "max", "median", "std")
    user = segments.summary(history.orders["size"], history.order_starts)
    return {
        **describe("useritem_{}_pos_cart", position, starts, "min", "median", "max", "std"),
        **describe("useritem_{}_pos_cart_n5", only(recent, position), starts, "sum", *FIVE),
        **describe(
            "useritem_order_days_{}_n5", only(recent, history.gap_days), starts, "min", "mean"
        ),
        **{f"useritem_cooccur_{name}": values for name, values in own.items()},
        "useritem_cooccur_low_diff": scene.of_user(user.min) - own["min"],
        "useritem_cooccur_range": own["max"] - own["min"],
        "useritem_cooccur_high_diff": scene.of_user(user.max) - own["max"],
    }


@USER_ITEM.group("published")
def runs(scene: Scene) -> Columns:
    history, pairs = scene.history, scene.history.pairs
    same_day = (history.gap_orders == 1) & (history.gap_days == 0)
    columns = {
        "buy_within_sameday": pairs.total(same_day) > 0,
        "bought_today": scene.wait == 0,
    }
    for t in (1, 2, 3):
        run = pairs.total(history.run * (history.back == t))
        missed = segments.summary(only(history.back >= t, history.back - t), pairs.starts).min
        number = np.maximum(scene.of_user(history.length) + 1 - t, 0)
        columns |= {
            f"t{t}_buy_item_inarow": run,
            f"t{t}_buy_item_inarow_ratio": ratio(run, number, 0),
            f"t{t}_streak": np.where(run > 0, run, 1 - missed),
        }
    return columns


@USER_ITEM.group("published")
def item_on_the_targets_weekday(scene: Scene) -> Columns:
    by_weekday = np.stack([scene.items[f"item_dow_cnt_{dow}"] for dow in range(7)])
    item, dow = scene.history.pairs.item, scene.of_user(scene.target["dow"])
    share = ratio(by_weekday[dow, item], scene.items["item_order_freq"][item], 0)
    overall = ratio(by_weekday.sum(axis=1, dtype=float), by_weekday.sum(dtype=float))
    return {
        "item_dow_cnt": by_weekday[dow, item],
        "item_dow_ratio": share,
        "item_dow_ratio_diff": share - overall[dow],
    }


@USER_ITEM.group("published")
def item_relations(scene: Scene) -> Columns:
    """How the candidate follows the items of t1, and how it comes back after being replaced."""
    history, item = scene.history, scene.history.pairs.item
    in_t1, in_t2 = in_order(history, 1), in_order(history, 2)
    taken = in_t1 & (history.at_last(history.line("position")) <= MOST_FROM_ONE_ORDER)

    own, other, starts = _crossed(history, np.ones(len(item), bool), taken)
    follows = sparse.values_at(scene.item_pairs["follow_ratio"], other, own, np.nan)
    before_to_after = segments.summary(only(own != other, follows), starts).max

    own, other, starts = _crossed(history, in_t2 & ~in_t1, taken & ~in_t2)
    returns = sparse.values_at(scene.item_pairs["comeback_ratio"], own, other)
    comeback = describe("comeback_ratio_{}", returns, starts, "min", "mean", "max", "sum")
    comeback["comeback_ratio_len"] = np.diff(starts)
    return {
        "before_to_after_ratio": before_to_after,
        **{name: np.where(np.diff(starts) > 0, values, -1) for name, values in comeback.items()},
    }


def _crossed(history: History, candidates: Array, partners: Array) -> tuple[Array, Array, Array]:
    """Each marked candidate's item beside each of the same user's partner items."""
    pairs, nobody = history.pairs, len(history.users)
    partner_starts = segments.starts_of(pairs.user[partners], np.arange(nobody + 1))
    rows, starts = segments.expand(partner_starts, np.where(candidates, pairs.user, nobody))
    return np.repeat(pairs.item, np.diff(starts)), pairs.item[partners][rows], starts

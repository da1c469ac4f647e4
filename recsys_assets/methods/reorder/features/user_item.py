"""Features of one user's history of one candidate."""

import numpy as np

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import only, ratio
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.purchases.pairs import decay_weight
from recsys_assets.methods.reorder.features.base import FIVE, Features, Snapshot, statistics_of
from recsys_assets.methods.reorder.features.succession import MOST_FROM_ONE_ORDER
from recsys_assets.methods.reorder.history import History

USER_ITEM = Features()


def in_order(history: History, back: int) -> Array:
    return history.pairs.total(history.back == back) > 0


@USER_ITEM.group("core")
@described({
    "total_buy{,_n5}": "orders in which they bought it",
    "total_buy_ratio{,_n5}": "share of their orders with it",
    "chance{,_n5}": "orders since they first bought it",
    "order_ratio_by_chance{,_n5}": "share of orders with it since the first",
    "order_number_diff": "orders since they last bought it",
})  # fmt: skip
def counts(snapshot: Snapshot) -> Columns:
    history, pairs = snapshot.history, snapshot.history.pairs
    length, recent = snapshot.of_user(history.length), history.back <= 5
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
@described({
    "days_since_last_order_this_item": "days since they last bought it",
    "useritem_orders_days_max": "days between their purchases of it",
    "useritem_order_days_{min,mean,median,max}{,_n5}": "days between their purchases of it",
    "days_last_order_{min,max}": "days beyond their gap for it",
})  # fmt: skip
def gaps(snapshot: Snapshot) -> Columns:
    history, starts = snapshot.history, snapshot.history.pairs.starts
    wait = snapshot.wait
    gap = segments.summary(history.gap_days, starts)._asdict() | {"median": history.median_gap_days}
    recent = only(history.back <= 5, history.gap_days)
    return {
        "days_since_last_order_this_item": wait,
        "useritem_orders_days_max": gap["max"],
        **{f"useritem_order_days_{name}": gap[name] for name in ("min", "mean", "median")},
        **statistics_of("useritem_order_days_{}_n5", recent, starts, "median", "max"),
        "days_last_order_max": wait - gap["max"],
        "days_last_order_min": wait - gap["min"],
    }


@USER_ITEM.group("decayed")
@described({
    "wait_over_usual_gap": "time since bought, over their usual gap",
    "wait_over_item_gap": "time since bought, over the item's usual gap",
})  # fmt: skip
def overdue(snapshot: Snapshot) -> Columns:
    history, wait = snapshot.history, snapshot.wait
    return {
        "wait_over_usual_gap": ratio(wait + 1, history.median_gap_days + 1),
        "wait_over_item_gap": ratio(
            wait + 1, snapshot.items["item_order_days_mean"][history.pairs.item] + 1
        ),
    }


@USER_ITEM.group("core")
@described({
    "useritem_{sum,mean}_pos_cart": "place in their cart",
})  # fmt: skip
def cart_positions(snapshot: Snapshot) -> Columns:
    history = snapshot.history
    return statistics_of(
        "useritem_{}_pos_cart", history.line("position"), history.pairs.starts, "sum", "mean"
    )


@USER_ITEM.group("decayed")
@described({
    "buy_rate_{2,6,20}_orders": "share of their orders with it (mostly the last {0} orders)",
    "buy_rate_{10,40,120}_days": "share of their orders with it (mostly the last {0} days)",
})  # fmt: skip
def decayed_rates(snapshot: Snapshot) -> Columns:
    """The share of the user's orders that held the item, the recent ones counting most."""
    memories = {"orders": (2, 6, 20), "days": (10, 40, 120)}
    return {
        f"buy_rate_{half_life}_{unit}": snapshot.rate(snapshot.order_weights(unit, half_life))
        for unit, half_lives in memories.items()
        for half_life in half_lives
    }


@USER_ITEM.group("decayed")
@described({
    "share_of_recent_lines": "its share of their recent purchases",
    "lines_since_last_buy": "other purchases since they last bought it",
    "recent_pattern": "its presence in their latest orders",
    "days_since_first_buy": "days since they first bought it",
})  # fmt: skip
def recency(snapshot: Snapshot) -> Columns:
    """Measured in lines too, since a small order that lacks the item says less than a large one."""
    history, pairs, order = snapshot.history, snapshot.history.pairs, snapshot.history.order_of_line
    size, weight = history.orders["size"], snapshot.order_weights("orders", 6)
    recent_lines = snapshot.of_user(history.per_user(weight * size))
    so_far, latest = np.cumsum(size), snapshot.of_user(history.order_starts[1:] - 1)
    return {
        "share_of_recent_lines": pairs.total(weight[order]) / recent_lines,
        "lines_since_last_buy": so_far[latest] - so_far[history.at_last(order)],
        "recent_pattern": pairs.total(decay_weight(history.back, 1)),
        "days_since_first_buy": snapshot.order_age[order[pairs.starts[:-1]]],
    }


@USER_ITEM.group("decayed")
@described({
    "user_aisle_rate": "their purchases per order in its aisle",
    "share_of_aisle": "its share of their purchases in the aisle",
    "days_since_aisle": "days since they bought in its aisle",
    "days_replaced_in_aisle": "days for which a rival has replaced it",
    "user_aisle_loyalty": "their loyalty to items in its aisle",
})  # fmt: skip
def category_habits(snapshot: Snapshot) -> Columns:
    """Whether the user is due for the category, and whether a rival item has taken over."""
    history, pairs = snapshot.history, snapshot.history.pairs
    category = snapshot.catalogue["category"][pairs.item]
    order = segments.order_by(pairs.user, category)
    starts = segments.run_starts(pairs.user[order], category[order])
    group = np.empty(len(order), np.int32)
    group[order] = segments.owners(starts)
    weight = snapshot.order_weights("orders", 6)
    bought = pairs.total(weight[history.order_of_line])
    wait = snapshot.wait
    in_category = segments.total(bought[order], starts)[group]
    category_wait = segments.summary(wait[order], starts).min[group]
    items = np.diff(starts)[group]
    columns = {
        "user_aisle_rate": in_category / snapshot.of_user(history.per_user(weight)),
        "share_of_aisle": bought / in_category,
        "days_since_aisle": category_wait,
        "days_replaced_in_aisle": wait - category_wait,
        "user_aisle_loyalty": segments.total(pairs.count[order], starts)[group] / items,
    }
    return {name: only(category > 0, values) for name, values in columns.items()}


@USER_ITEM.group("detail")
@described({
    "buy_rate_like_dow": "how often they buy it on this weekday",
    "buy_rate_like_hour": "how often they buy it at this hour",
    "useritem_cooccur_mean": "size of their orders that hold it",
    "share_of_own_orders": "size of their orders that hold it",
    "relative_position": "how far down their cart it comes, from 0 to 1",
    "last_gap_{orders,days}": "{0} between their last two purchases of it",
})  # fmt: skip
def order_context(snapshot: Snapshot) -> Columns:
    """Whether the item is bought at times like the target's, and in small or large orders."""
    history, pairs, orders = snapshot.history, snapshot.history.pairs, snapshot.history.orders
    weight, size = snapshot.order_weights("orders", 30), history.line("size")
    shares = pairs.total(ratio(weight, orders["size"])[history.order_of_line])
    places = pairs.total((history.line("position") - np.float32(0.5)) / size)
    return {
        **{
            f"buy_rate_like_{name}": snapshot.rate((similarity + np.float32(0.1)) * weight)
            for name, similarity in snapshot.similarity.items()
        },
        "useritem_cooccur_mean": pairs.total(size) / pairs.count,
        "share_of_own_orders": shares / snapshot.of_user(history.per_user(weight)),
        "relative_position": places / pairs.count,
        "last_gap_orders": history.at_last(history.gap_orders),
        "last_gap_days": history.at_last(history.gap_days),
    }


@USER_ITEM.group("published")
@described({
    "useritem_{sum,min,mean,median,max,std}_pos_cart{,_n5}": "place in their cart",
    "useritem_cooccur_{min,mean,median,max,std}": "size of their orders that hold it",
    "useritem_cooccur_{low_diff,range,high_diff}": "size of their orders that hold it",
})  # fmt: skip
def spreads(snapshot: Snapshot) -> Columns:
    history, starts = snapshot.history, snapshot.history.pairs.starts
    position, recent = history.line("position"), history.back <= 5
    own = segments.statistics(history.line("size"), starts, *FIVE)
    user = segments.summary(history.orders["size"], history.order_starts)
    return {
        **statistics_of("useritem_{}_pos_cart", position, starts, "min", "median", "max", "std"),
        **statistics_of("useritem_{}_pos_cart_n5", only(recent, position), starts, "sum", *FIVE),
        **statistics_of(
            "useritem_order_days_{}_n5", only(recent, history.gap_days), starts, "min", "mean"
        ),
        **{f"useritem_cooccur_{name}": values for name, values in own.items()},
        "useritem_cooccur_low_diff": snapshot.of_user(user.min) - own["min"],
        "useritem_cooccur_range": own["max"] - own["min"],
        "useritem_cooccur_high_diff": snapshot.of_user(user.max) - own["max"],
    }


@USER_ITEM.group("published")
@described({
    "buy_within_sameday": "they once bought it twice in a day",
    "bought_today": "they already bought it today",
    "t{1,2,3}_{buy_item_inarow,buy_item_inarow_ratio,streak}": "their run of it, {0} order(s) ago",
})  # fmt: skip
def runs(snapshot: Snapshot) -> Columns:
    history, pairs = snapshot.history, snapshot.history.pairs
    same_day = (history.gap_orders == 1) & (history.gap_days == 0)
    columns = {
        "buy_within_sameday": pairs.total(same_day) > 0,
        "bought_today": snapshot.wait == 0,
    }
    for t in (1, 2, 3):
        run = pairs.total(history.run * (history.back == t))
        missed = segments.summary(only(history.back >= t, history.back - t), pairs.starts).min
        number = np.maximum(snapshot.of_user(history.length) + 1 - t, 0)
        columns |= {
            f"t{t}_buy_item_inarow": run,
            f"t{t}_buy_item_inarow_ratio": ratio(run, number, 0),
            f"t{t}_streak": np.where(run > 0, run, 1 - missed),
        }
    return columns


@USER_ITEM.group("published")
@described({
    "item_dow_{cnt,ratio,ratio_diff}": "the item's sales on this weekday",
})  # fmt: skip
def item_on_the_targets_weekday(snapshot: Snapshot) -> Columns:
    by_weekday = np.stack([snapshot.items[f"item_dow_cnt_{dow}"] for dow in range(7)])
    item, dow = snapshot.history.pairs.item, snapshot.of_user(snapshot.target["dow"])
    share = ratio(by_weekday[dow, item], snapshot.items["item_order_freq"][item], 0)
    overall = ratio(by_weekday.sum(axis=1, dtype=float), by_weekday.sum(dtype=float))
    return {
        "item_dow_cnt": by_weekday[dow, item],
        "item_dow_ratio": share,
        "item_dow_ratio_diff": share - overall[dow],
    }


@USER_ITEM.group("published")
@described({
    "before_to_after_ratio": "how often it follows their last order's items",
    "comeback_ratio_{min,mean,max,sum,len}": "returns to it after the same swap",
})  # fmt: skip
def item_relations(snapshot: Snapshot) -> Columns:
    """How the candidate follows the items of t1, and how it comes back after being replaced."""
    history, item = snapshot.history, snapshot.history.pairs.item
    in_t1, in_t2 = in_order(history, 1), in_order(history, 2)
    taken = in_t1 & (history.at_last(history.line("position")) <= MOST_FROM_ONE_ORDER)

    own, other, starts = _crossed(history, np.ones(len(item), bool), taken)
    follows = sparse.values_at(snapshot.item_pairs["follow_ratio"], other, own, np.nan)
    before_to_after = segments.summary(only(own != other, follows), starts).max

    own, other, starts = _crossed(history, in_t2 & ~in_t1, taken & ~in_t2)
    returns = sparse.values_at(snapshot.item_pairs["comeback_ratio"], own, other)
    comeback = statistics_of("comeback_ratio_{}", returns, starts, "min", "mean", "max", "sum")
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

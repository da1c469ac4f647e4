"""The ranker's inputs. They are made batch by batch and never stored: they would be too large."""

import numpy as np

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio
from recsys_assets.models.inputs import Inputs
from recsys_assets.purchases.pairs import by_pair, halving
from recsys_assets.recommend.candidates import SOURCES
from recsys_assets.recommend.market import GROUPINGS, Market
from recsys_assets.recommend.shoppers import Shoppers
from recsys_assets.trending import scores as trending


def features(shoppers: Shoppers, market: Market, candidates: Columns) -> Inputs:
    user, item, signals = candidates["user"], candidates["item"], market.signals
    users = _users(shoppers)
    own = {name: candidates[name] for name in SOURCES}
    joined = [(users, user), (signals, item)]
    pair = segments.find(shoppers.pair_starts, shoppers.pairs.item, user, item)
    joined.append((_with_blank(_pairs(shoppers, market, users)), pair))
    for grouping in GROUPINGS:
        if market.catalogue[grouping].any():
            joined.append(_affinity(shoppers, grouping, market.catalogue[grouping], candidates))
    own["price_over_users"] = ratio(signals["item_price"][item], users["user_price"][user])
    own["age_difference"] = np.abs(signals["item_buyer_age"][item] - users["user_age"][user])
    own["segment_sales"] = sparse.values_at(
        market.by_segment, shoppers.users["segment"][user], item
    )
    return Inputs(own, joined)


def _users(shoppers: Shoppers) -> Columns:
    visits, starts = shoppers.visits, shoppers.starts(shoppers.visits["user"])
    lines, line_starts = shoppers.pairs.lines, shoppers.starts(shoppers.pairs.lines["user"])
    repeats = segments.total(shoppers.pairs.is_repeat, line_starts)
    return {
        "user_age": shoppers.users["age"],
        "user_days_away": shoppers.days_away,
        "user_visits": np.diff(starts),
        "user_recent_visits": segments.total(halving(visits["age"], 30), starts),
        "user_visit_size": ratio(np.diff(line_starts), np.diff(starts)),
        "user_last_visit_size": segments.take(
            visits["size"], np.where(np.diff(starts), starts[1:] - 1, -1)
        ),
        "user_repeat_rate": (repeats + 0.1) / (np.diff(line_starts) + 5),
        "user_copies": ratio(segments.total(lines["copies"], line_starts), np.diff(line_starts)),
        "user_price": segments.summary(lines["price"], line_starts).mean,
    }


def _pairs(shoppers: Shoppers, market: Market, users: Columns) -> Columns:
    pairs, lines, visits = shoppers.pairs, shoppers.pairs.lines, shoppers.visits
    visit_starts = shoppers.starts(visits["user"])
    visits_back = visit_starts[1:][lines["user"]] - 1 - lines["visit"]
    all_back = visit_starts[1:][visits["user"]] - 1 - np.arange(len(visits["user"]))
    wait, gap = pairs.last("age"), segments.summary(pairs.since_previous("day"), pairs.starts)
    values = trending.purchase_values(
        lines["item"], lines["age"], market.quotients, trending.decay(market.settings)
    )
    columns = {
        "trending_score": pairs.total(values * lines["copies"]),
        "days_bought": pairs.count,
        "copies_last_time": pairs.last("copies"),
        "days_since_bought": wait,
        "days_since_first_bought": pairs.first("age"),
        "days_before_last_visit": wait - users["user_days_away"][pairs.user],
        "visits_since_bought": visits_back[pairs.starts[1:] - 1],
        "last_visit_size": visits["size"][pairs.last("visit")],
        "usual_gap": gap.mean,
        "wait_over_usual_gap": ratio(wait + 4, gap.mean),
        "gap_spread": ratio(gap.std, gap.mean),
        "price_over_paid": ratio(market.signals["item_price"][pairs.item], pairs.last("price")),
        **{f"bought_{days}_days": shoppers.decayed(days) for days in (7, 30, 120)},
    }
    for half_life in (4, 20):
        chances = segments.total(halving(all_back, half_life), visit_starts) + np.float32(0.5)
        columns[f"buy_rate_{half_life}_visits"] = (
            pairs.total(halving(visits_back, half_life)) / chances[pairs.user]
        )
    return columns


def _affinity(
    shoppers: Shoppers, name: str, group: Array, candidates: Columns
) -> tuple[Columns, Array]:
    """The user's history in the candidate's category, department or family."""
    pairs, weight = shoppers.pairs, shoppers.decayed(60)
    own = {
        "user": pairs.user,
        "item": group[pairs.item],
        "weight": weight,
        "age": pairs.last("age"),
    }
    groups = by_pair(own)
    bought = groups.total(groups.lines["weight"])
    columns = {
        f"{name}_bought": bought,
        f"{name}_share": bought / segments.total(weight, shoppers.pair_starts)[groups.user],
        f"days_since_{name}": segments.summary(groups.lines["age"], groups.starts).min,
    }
    wanted = np.where(group > 0, group, -1)[candidates["item"]]
    return _with_blank(columns), segments.find(
        shoppers.starts(groups.user), groups.item, candidates["user"], wanted
    )


def _with_blank(table: Columns) -> Columns:
    """Row -1, for candidates without a row of their own."""
    return {name: np.append(segments.floats(v), np.float32(np.nan)) for name, v in table.items()}

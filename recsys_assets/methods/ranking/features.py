"""The ranker's inputs. They are made batch by batch and never stored: they would be too large."""

import numpy as np

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.models.inputs import Inputs
from recsys_assets.methods.purchases.pairs import by_pair, decay_weight
from recsys_assets.methods.ranking.histories import Histories
from recsys_assets.methods.ranking.interests import Interests
from recsys_assets.methods.ranking.neighbours import KINDS
from recsys_assets.methods.trending import scores as trending


@described({
    "price_over_users": "its price against what they usually pay",
    "age_difference": "years between them and its usual buyers",
    "segment_sales": "recent sales in their customer group",
})  # fmt: skip
def features(interests: Interests, candidates: Columns, new_only: bool) -> Inputs:
    histories, shop = interests.histories, interests.shop
    user, item, signals = candidates["user"], candidates["item"], shop.signals
    users, own = _users(histories), _matches(interests, candidates)
    joined = [(users, user), (signals, item)]
    if not new_only:
        pair = segments.find(histories.pair_starts, histories.pairs.item, user, item)
        joined.append((_with_blank(_pairs(interests, users)), pair))
    for grouping, group in shop.catalogue.groups.items():
        if group.any():
            joined.append(_affinity(histories, grouping, group, candidates))
    own["price_over_users"] = ratio(signals["item_price"][item], users["user_price"][user])
    own["age_difference"] = np.abs(signals["item_buyer_age"][item] - users["user_age"][user])
    own["segment_sales"] = sparse.values_at(shop.by_segment, histories.users["segment"][user], item)
    return Inputs(own, joined)


@described({
    "together_score": "how often it is bought with their items",
    "similar_score": "how often similar customers buy it",
    "taste_score": "how well their purchases foretell it",
    "{together,similar,taste}_lead": "its fit to their purchases (against their best, by `{0}`)",
    "last_visit_score": "how often it is bought with their latest items",
    "niche_score": "how often its buyers have their items",
    "user_mainstream": "how well their items sell",
    "name_match": "how much its name is like those of their items",
    "launch_gap": "days between its launch and that of their items",
})  # fmt: skip
def _matches(interests: Interests, candidates: Columns) -> Columns:
    """How well each candidate fits what the user has bought."""
    shop, user, item = interests.shop, candidates["user"], candidates["item"]
    starts, columns = interests.histories.starts(user), {}
    for kind in KINDS:
        score = columns[f"{kind}_score"] = sparse.product_at(*interests.toward(kind), user, item)
        rising = score * shop.momentum[item]
        columns[f"{kind}_lead"] = ratio(rising, segments.summary(rising, starts).max[user], 0)
    columns["last_visit_score"] = sparse.product_at(
        interests.last_visits, shop.neighbours.by_kind["together"], user, item
    )
    columns["niche_score"] = sparse.product_at(
        interests.seeds, shop.neighbours.named_by, user, item
    )
    if shop.catalogue.words.nnz:
        columns["name_match"] = sparse.dots(interests.words, shop.catalogue.words, user, item)
    launched = np.log1p(np.nan_to_num(shop.signals["item_days_on_sale"]))
    usual = ratio(interests.seeds @ launched, interests.seeds.sum(axis=1))
    columns["launch_gap"] = launched[item] - usual[user]
    sales = np.log1p(shop.signals["item_sales_91"])
    columns["user_mainstream"] = ratio(interests.seeds @ sales, interests.seeds.sum(axis=1))[user]
    return columns


@described({
    "user_age": "their age",
    "user_days_away": "days since their last order",
    "user_visits": "their number of orders",
    "user_recent_visits": "their recent orders",
    "user_visit_size": "size of their orders",
    "user_last_visit_size": "size of their last order",
    "user_repeat_rate": "share of their purchases that are repeats",
    "user_copies": "how many of an item they usually buy",
    "user_price": "the price they usually pay",
})  # fmt: skip
def _users(histories: Histories) -> Columns:
    visits, starts = histories.visits, histories.starts(histories.visits["user"])
    lines, line_starts = histories.pairs.lines, histories.starts(histories.pairs.lines["user"])
    repeats = segments.total(histories.pairs.is_repeat, line_starts)
    return {
        "user_age": histories.users["age"],
        "user_days_away": histories.days_away,
        "user_visits": np.diff(starts),
        "user_recent_visits": segments.total(decay_weight(visits["age"], 30), starts),
        "user_visit_size": ratio(np.diff(line_starts), np.diff(starts)),
        "user_last_visit_size": segments.take(
            visits["size"], np.where(np.diff(starts), starts[1:] - 1, -1)
        ),
        "user_repeat_rate": (repeats + 0.1) / (np.diff(line_starts) + 5),
        "user_copies": ratio(segments.total(lines["copies"], line_starts), np.diff(line_starts)),
        "user_price": segments.summary(lines["price"], line_starts).mean,
    }


@described({
    "own_score": "their purchases of it (weighted by its sales)",
    "trending_score": "their trending score for it",
    "days_bought": "days on which they bought it",
    "copies_last_time": "how many they bought last time",
    "days_since_bought": "days since they last bought it",
    "days_since_first_bought": "days since they first bought it",
    "days_before_last_visit": "days from buying it to their last visit",
    "visits_since_bought": "orders since they last bought it",
    "last_visit_size": "size of the last order that held it",
    "usual_gap": "days between their purchases of it",
    "wait_over_usual_gap": "time since bought, over their usual gap",
    "gap_spread": "how irregularly they buy it",
    "price_over_paid": "its price against what they last paid",
    "bought_{7,30,120}_days": "their purchases of it (mostly the last {0} days)",
    "buy_rate_{4,20}_visits": "share of their orders with it (mostly the last {0} visits)",
})  # fmt: skip
def _pairs(interests: Interests, users: Columns) -> Columns:
    histories, shop = interests.histories, interests.shop
    pairs, lines, visits = histories.pairs, histories.pairs.lines, histories.visits
    visit_starts = histories.starts(visits["user"])
    visits_back = visit_starts[1:][lines["user"]] - 1 - lines["visit"]
    all_back = visit_starts[1:][visits["user"]] - 1 - np.arange(len(visits["user"]))
    wait, gap = pairs.last("age"), segments.summary(pairs.since_previous("day"), pairs.starts)
    values = trending.purchase_values(
        lines["item"], lines["age"], shop.quotients, trending.decay(shop.decay)
    )
    columns = {
        "own_score": interests.own_scores(),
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
        "price_over_paid": ratio(shop.signals["item_price"][pairs.item], pairs.last("price")),
        **{f"bought_{days}_days": histories.decayed(days) for days in (7, 30, 120)},
    }
    for half_life in (4, 20):
        chances = segments.total(decay_weight(all_back, half_life), visit_starts) + np.float32(0.5)
        columns[f"buy_rate_{half_life}_visits"] = (
            pairs.total(decay_weight(visits_back, half_life)) / chances[pairs.user]
        )
    return columns


@described({
    "{category,department,family}_bought": "their recent purchases in its {0}",
    "{category,department,family}_share": "its {0}'s share of their purchases",
    "days_since_{category,department,family}": "days since they bought in its {0}",
})  # fmt: skip
def _affinity(
    histories: Histories, name: str, group: Array, candidates: Columns
) -> tuple[Columns, Array]:
    """The user's history in the candidate's category, department or family."""
    pairs, weight = histories.pairs, histories.decayed(60)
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
        f"{name}_share": bought / segments.total(weight, histories.pair_starts)[groups.user],
        f"days_since_{name}": segments.summary(groups.lines["age"], groups.starts).min,
    }
    wanted = np.where(group > 0, group, -1)[candidates["item"]]
    return _with_blank(columns), segments.find(
        histories.starts(groups.user), groups.item, candidates["user"], wanted
    )


def _with_blank(table: Columns) -> Columns:
    """Row -1, for candidates without a row of their own."""
    return {name: np.append(segments.floats(v), np.float32(np.nan)) for name, v in table.items()}

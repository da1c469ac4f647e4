"""Every model input in words, for `recsys explain`, the report and the UI."""

import re

STATISTICS = {
    "min": "lowest",
    "max": "highest",
    "mean": "average",
    "median": "median",
    "std": "spread",
    "sum": "total",
    "skew": "skew",
    "len": "count",
}
# A pattern for the names, and the words. A statistic or `_n5` in a name is taken out beforehand.
WORDS = {
    # The ranker
    "own_score": "their purchases of it (weighted by its sales)",
    "together_score": "how often it is bought with their items",
    "similar_score": "how often similar customers buy it",
    "variant_score": "its sales as a variant of their items",
    "trending_score": "their trending score for it",
    "price_over_users": "its price against what they usually pay",
    "price_over_paid": "its price against what they last paid",
    "age_difference": "years between them and its usual buyers",
    "segment_sales": "recent sales in their customer group",
    "days_bought": "days on which they bought it",
    "copies_last_time": "how many they bought last time",
    "days_since_bought|days_since_last_order_this_item": "days since they last bought it",
    "days_since_first_(?:bought|buy)": "days since they first bought it",
    "days_before_last_visit": "days from buying it to their last visit",
    "visits_since_bought|order_number_diff": "orders since they last bought it",
    "last_visit_size": "size of the last order that held it",
    "usual_gap|useritem_orders?_days": "days between their purchases of it",
    "gap_spread": "how irregularly they buy it",
    "wait_over_usual_gap": "time since bought, over their usual gap",
    r"bought_(\d+)_days": r"their purchases of it (mostly the last \1 days)",
    r"buy_rate_(\d+)_(day|order|visit)s": r"share of their orders with it (mostly the last \1 \2s)",
    "(category|department|family)_bought": r"their recent purchases in its \1",
    "(category|department|family)_share": r"its \1's share of their purchases",
    "days_since_(category|department|family|aisle)": r"days since they bought in its \1",
    "category_lift": "its category's sales against the usual",
    "family_sales_7": "last week's sales of all its variants",
    "item_sales_ever|item_order_freq": "the item's sales in all",
    r"item_sales_(\d+)": r"the item's sales in the last \1 day(s)",
    r"item_lift_(\d+)_\w+": r"its last \1 day(s) of sales against the usual",
    "item_days_on_sale": "days since the item first sold",
    "item_days_unsold": "days since the item last sold",
    "item_price": "the item's price",
    "item_discount": "the item's price against its usual",
    "item_again_in_14_days": "how often it is bought again in 14 days",
    "item_usual_gap|item_order_days": "the item's usual gap between purchases",
    "item_buyer_age": "the usual age of its buyers",
    "user_age": "their age",
    "user_days_away|days_since_prior_order": "days since their last order",
    "user_visits|order_number": "their number of orders",
    "user_recent_visits": "their recent orders",
    "user_(?:visit|order)_size": "size of their orders",
    "user_last_visit_size": "size of their last order",
    "user_repeat_rate": "share of their purchases that are repeats",
    "user_copies": "how many of an item they usually buy",
    "user_price": "the price they usually pay",
    # Reorder: the user and the item
    "total_buy": "orders in which they bought it",
    "total_buy_ratio": "share of their orders with it",
    "chance": "orders since they first bought it",
    "order_ratio_by_chance": "share of orders with it since the first",
    "days_last_order": "days beyond their gap for it",
    "wait_over_item_gap": "time since bought, over the item's usual gap",
    "useritem_pos_cart": "place in their cart",
    "relative_position": "how far down their cart it comes, from 0 to 1",
    "share_of_recent_lines": "its share of their recent purchases",
    "lines_since_last_buy": "other purchases since they last bought it",
    "recent_pattern": "its presence in their latest orders",
    "user_aisle_rate": "their purchases per order in its aisle",
    "share_of_aisle": "its share of their purchases in the aisle",
    "days_replaced_in_aisle": "days for which a rival has replaced it",
    "user_aisle_loyalty": "their loyalty to items in its aisle",
    "buy_rate_like_dow": "how often they buy it on this weekday",
    "buy_rate_like_hour": "how often they buy it at this hour",
    r"useritem_cooccur\w*|share_of_own_orders": "size of their orders that hold it",
    "last_gap_(orders|days)": r"\1 between their last two purchases of it",
    "buy_within_sameday": "they once bought it twice in a day",
    "bought_today": "they already bought it today",
    r"t(\d)_(?:buy_item_inarow\w*|streak)": r"their run of purchases, \1 order(s) ago",
    "before_to_after_ratio": "how often it follows their last order's items",
    "comeback_ratio": "returns to it after the same swap",
    # Reorder: the item
    r"item_(?:reorder\w+|repeat_rate|rate_repeat)": "how often its buyers buy it again",
    "item_order_per_user": "its purchases per buyer",
    "(item|aisle)_rate_per_order": r"the \1's reorders per later order",
    "(item|aisle)_rate_at_once": r"the \1's reorders in the very next order",
    "aisle_rate_repeat": "the aisle's share of reorders",
    "(item|aisle)_(?:rate_second_buy|first_\\w+)": r"the \1's reorders just after a first try",
    r"item_only_one_user\w+": "buyers who bought it only once",
    "item_unique_user": "the item's buyers",
    "item_pos_cart": "place in all carts",
    "item_together": "size of all orders that hold it",
    "item_10to1_ratio": "how often it returns after one skipped order",
    "item_onb_diff": "orders between anyone's purchases of it",
    "item_streak": "run of anyone's purchases of it",
    r"item_(?:n\d_)?(?:chance|cnt|ratio)": "its repeats within a few orders",
    r"item_dow_\w+": "the item's sales by weekday",
    r"item_is_(\w+)": r"its name marks it as \1",
    # Reorder: the user and the time
    r"t(\d)_reordered_ratio": r"share of reorders, \1 order(s) ago",
    r"t(\d+)_is_none": r"nothing reordered, \1 order(s) ago",
    r"t(\d)_ordered_item": r"their order's size, \1 order(s) ago",
    r"t(\d)_unreordered": r"first-time items, \1 order(s) ago",
    r"t(\d)_days_since_prior_order": r"the wait before it, \1 order(s) ago",
    r"t(\d)_repeat_previous_ratio_w\d": r"share of recent repeats, \1 order(s) ago",
    "days_order": "days between their orders",
    "days_since_first_order": "days since their first order",
    "user_items": "different items they have bought",
    "user_wait_over_usual": "time since their last order, over the usual",
    r"user_size_(\d+)_orders": r"their order size (mostly the last \1 orders)",
    r"user_reorders_(\d+)_orders": r"their reorders per order (mostly the last \1 orders)",
    r"user_reorder_share_(\d+)_orders": r"their share of reorders (mostly the last \1 orders)",
    r"user_none_rate_(\d+)_orders": r"their share of None orders (mostly the last \1 orders)",
    r"user_lines_last_(\d+)_days": r"their purchases in the last \1 days",
    r"user_share_like_(\w+)": r"their orders with a similar \1",
    r"user_reorders_like_(\w+)": r"their reorders with a similar \1",
    r"user_none_rate_like_(\w+)": r"their None orders with a similar \1",
    r"user_(?:dow|daypart)_\w+": "their purchases in one slot of the week",
    "delta_hour_t1": "hours from the time of their last order",
    "candidates_concentration": "how much they stick to the same items",
    r"candidates_staple\w+": "how many of their items are staples",
    "order_dow": "the order's weekday",
    "order_hour_of_day": "the order's hour",
    r"(dow|hour)_(?:\w+_cnt|rank_diff)": r"how busy the order's \1 is",
    r"(\w+)_(?:cnt|ratio)": r"their purchases marked as \1",
}


def kind_in_words(feature: str) -> str:
    """To a reader, the same count at three half-lives is one thing."""
    return in_words(feature).partition(" (")[0]


def in_words(feature: str) -> str:
    parts = feature.split("_")
    statistics = [STATISTICS[part] for part in reversed(parts) if part in STATISTICS]
    base = "_".join(part for part in parts if part not in STATISTICS and part != "n5")
    for pattern, words in WORDS.items():
        if found := re.fullmatch(pattern, base):
            phrase = re.sub(r"\bdow\b", "weekday", found.expand(words))
            phrase += ", last 5 orders" * ("n5" in parts and parts[0] != "item")
            return f"{phrase} ({' of '.join(statistics)})" if statistics else phrase
    return feature

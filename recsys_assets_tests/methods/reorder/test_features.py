"""Every published feature, worked by hand for one small shop."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recsys_assets.compute.arrow import arrays
from recsys_assets.methods.reorder.presets import PRESETS, STANDARD
from recsys_assets_tests.shops import Shop, in_memory, instacart_files, log_of, with_ids

NA = np.nan
# User, days since the prior order, weekday, hour, and the items in cart order; None is the target.
ORDERS = [
    ("u", NA, 1, 9, "ab"),  # day 0
    ("u", 4, 5, 13, "bac"),  # 4
    ("u", 0, 5, 20, "a"),  # 4
    ("u", 10, 1, 9, "d"),  # 14
    ("u", 7, 1, 2, "cab"),  # 21
    ("u", 3, 4, 13, "ae"),  # 24
    ("u", 4, 1, 9, None),  # 28
    ("v", NA, 2, 9, "a"),
    ("v", 6, 1, 9, "bf"),
    ("v", 0, 1, 13, None),
]
NAMES = {"a": "Organic Apple", "b": "Gluten-Free Bread", "c": "Asian Pear", "d": "Free Gift"}
TABLES = (
    "user_features",
    "item_features",
    "user_item_features",
    "datetime_features",
    "none_features",
)


def files_of(orders):
    rows, lines, numbers = [], [], {}
    for order, (user, gap, dow, hour, items) in enumerate(orders):
        numbers[user] = numbers.get(user, 0) + 1
        rows.append((order, user, "prior" if items else "test", numbers[user], dow, hour, gap))
        lines += [(order, item, place) for place, item in enumerate(items or "", 1)]
    columns = (
        "order_id user_id eval_set order_number order_dow order_hour_of_day days_since_prior_order"
    )
    products = [(item, NAMES.get(item, item), 1, 1) for item in "abcdef"]
    return instacart_files(log_of(("2024-01-01", "u", "a"))) | {
        "orders.csv": log_of(*rows, columns=columns.split()),
        "order_products__prior.csv": log_of(
            *lines, columns=["order_id", "product_id", "add_to_cart_order"]
        ),
        "products.csv": log_of(
            *products, columns=["product_id", "product_name", "aisle_id", "department_id"]
        ),
    }


def build(path, orders):
    run = Shop(path).put(files_of(orders)).in_memory(preset="competition")
    return {table: with_ids(run, table).to_pandas() for table in TABLES}


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    return build(tmp_path_factory.mktemp("features"), ORDERS)


def std(*values):
    return np.std(values, ddof=1)


# fmt: off
BY_HAND = [
    ("user_features", "user_id == 'u'", {
        "t1_reordered_ratio": 1 / 2, "t2_reordered_ratio": 1, "t3_reordered_ratio": 0,
        "t1_repeat_previous_ratio_w1": 1 / 2, "t2_repeat_previous_ratio_w1": 0,
        "t2_repeat_previous_ratio_w2": 1 / 3, "t2_repeat_previous_ratio_w3": 1,
        "days_order_mean": 24 / 5, "user_dow_freq_1": 6, "user_dow_norm_5": 4 / 12,
        "user_dow_freq_0": 0, "user_daypart_freq_noon": 5, "user_daypart_norm_midnight": 3 / 12,
        "user_dow_daypart_freq_1_morning": 3, "user_dow_daypart_norm_5_night": 1 / 12,
        "organic_cnt": 5, "organic_ratio": 5 / 12, "glutenfree_cnt": 3, "asian_ratio": 2 / 12,
        "user_order_size_min": 1, "user_order_size_max": 3, "user_order_size_median": 2,
        "user_order_size_mean": 2, "user_order_size_std": std(2, 3, 1, 1, 3, 2),
        "t1_is_none": 0, "t3_is_none": 1, "t6_is_none": 0, "t7_is_none": NA,
        "t1_unreordered_sum": 1, "t2_unreordered_sum": 0, "delta_hour_t1": -4,
        "order_number": 7, "days_since_prior_order": 4, "days_since_first_order": 28,
    }),
    ("user_features", "user_id == 'v'", {
        "t1_is_none": 1, "t2_reordered_ratio": 0, "t2_repeat_previous_ratio_w1": NA,
        "t3_reordered_ratio": NA,
    }),
    ("item_features", "item_id == 'a'", {  # u: orders 1, 2, 3, 5, 6; v: order 1
        "item_order_days_mean": 6, "item_order_days_min": 0, "item_order_days_max": 17,
        "item_order_days_median": 3.5, "item_onb_diff_min": 1, "item_onb_diff_mean": 1.25,
        "item_onb_diff_median": 1, "item_onb_diff_max": 2, "item_onb_diff_std": 3**0.5 / 4,
        "item_onb_diff_skew": 2 / 3**0.5, "item_order_freq": 6, "item_reordered_freq": 4,
        "item_reorder_ratio": 4 / 6, "item_unique_user": 2, "item_order_per_user": 3,
        "item_reorder_odds": 5 / 3, "item_mean_pos_cart": 8 / 6, "item_sum_pos_cart": 8,
        "item_min_pos_cart": 1, "item_median_pos_cart": 1, "item_max_pos_cart": 2,
        "item_std_pos_cart": std(1, 2, 1, 2, 1, 1), "item_only_one_user_cnt": 1,
        "item_only_one_user_cnt_ratio": 1 / 2, "item_together_mean": 2, "item_together_min": 1,
        "item_together_max": 3, "item_together_std": std(2, 3, 1, 3, 2, 1),
        "item_streak_mean": 10 / 6, "item_streak_min": 1, "item_streak_max": 3,
        "item_streak_std": std(1, 2, 3, 1, 2, 1), "item_n2_chance": 2, "item_n2_cnt": 2,
        "item_n4_chance": 1, "item_n4_ratio": 1, "item_n5_chance": 0, "item_n5_ratio": 0,
        "item_first_chance": 2, "item_first_cnt": 1, "item_first_ratio": 1 / 2,
        "item_10to1_ratio": 1, "item_is_organic": 1, "item_is_glutenfree": 0,
    }),
    ("item_features", "item_id == 'd'", {
        "item_order_days_mean": NA, "item_onb_diff_skew": NA, "item_std_pos_cart": NA,
        "item_n2_chance": NA, "item_10to1_ratio": 0, "item_is_glutenfree": 0,
    }),
    ("item_features", "item_id == 'e'", {"item_first_chance": 0, "item_first_ratio": NA}),
    ("user_item_features", "user_id == 'u' and item_id == 'a'", {
        "total_buy": 5, "total_buy_ratio": 5 / 6, "total_buy_n5": 4, "total_buy_ratio_n5": 4 / 5,
        "days_since_last_order_this_item": 4, "useritem_orders_days_max": 17,
        "useritem_order_days_min": 0, "useritem_order_days_mean": 6,
        "useritem_order_days_median": 3.5, "useritem_order_days_median_n5": 3.5,
        "useritem_order_days_max_n5": 17, "useritem_order_days_min_n5": 0,
        "useritem_order_days_mean_n5": 6, "days_last_order_max": -13, "days_last_order_min": 4,
        "chance_n5": 5, "order_ratio_by_chance_n5": 4 / 5, "chance": 6,
        "t1_buy_item_inarow": 2, "t1_buy_item_inarow_ratio": 2 / 6, "t3_buy_item_inarow": 0,
        "t1_streak": 2, "t2_streak": 1, "t3_streak": 0, "useritem_sum_pos_cart": 7,
        "useritem_mean_pos_cart": 7 / 5, "useritem_min_pos_cart": 1, "useritem_median_pos_cart": 1,
        "useritem_max_pos_cart": 2, "useritem_std_pos_cart": std(1, 2, 1, 2, 1),
        "useritem_sum_pos_cart_n5": 6, "useritem_median_pos_cart_n5": 1.5,
        "buy_within_sameday": 1, "bought_today": 0, "useritem_cooccur_min": 1,
        "useritem_cooccur_max": 3, "useritem_cooccur_mean": 11 / 5, "useritem_cooccur_median": 2,
        "useritem_cooccur_std": std(2, 3, 1, 3, 2), "useritem_cooccur_range": 2,
        "item_dow_cnt": 2, "item_dow_ratio": 2 / 6, "item_dow_ratio_diff": 2 / 6 - 8 / 15,
        "before_to_after_ratio": NA, "comeback_ratio_len": -1, "comeback_ratio_mean": -1,
    }),
    ("user_item_features", "user_id == 'u' and item_id == 'b'", {  # orders 1, 2, 5
        "t1_streak": 0, "t2_streak": 1, "t3_streak": -1, "useritem_cooccur_low_diff": -1,
        "useritem_cooccur_high_diff": 0, "buy_within_sameday": 0,
        "before_to_after_ratio": 2 / 5,  # a is followed by an order 5 times, and by b twice
        "comeback_ratio_len": 1, "comeback_ratio_max": 0,  # replaced by e, with too few returns
    }),
    ("user_item_features", "user_id == 'u' and item_id == 'e'", {
        "days_last_order_max": NA, "useritem_order_days_max_n5": NA, "t2_streak": NA,
        "order_ratio_by_chance_n5": 1,
    }),
    ("user_item_features", "user_id == 'v' and item_id == 'b'", {
        "bought_today": 1, "total_buy_ratio_n5": 1 / 2,
    }),
    ("datetime_features", "user_id == 'u'", {
        "dow_order_cnt": 4 / 8, "dow_item_cnt": 8 / 15, "dow_rank_diff": 0,
        "hour_order_cnt": 4 / 8, "hour_item_cnt": 6 / 15, "hour_rank_diff": 0,
    }),
    ("none_features", "user_id == 'u'", {
        "useritem_sum_pos_cart_mean": 20 / 5, "total_buy_max": 5, "total_buy_mean": 12 / 5,
        "total_buy_ratio_n5_max": 4 / 5, "total_buy_median": 2, "item_order_freq_min": 1,
    }),
]
# fmt: on


@pytest.mark.parametrize(
    ("table", "row", "expected"), BY_HAND, ids=[f"{c[0]}: {c[1]}" for c in BY_HAND]
)
def test_by_hand(features, table, row, expected):
    (found,) = features[table].query(f"layer == 0 and {row}").to_dict("records")
    assert {name: found[name] for name in expected} == pytest.approx(
        expected, nan_ok=True, abs=1e-5
    )


def test_layers_are_the_last_three_orders_with_their_labels(features):
    bought = features["user_item_features"].query("label == 1").groupby("layer")["item_id"].sum()
    assert bought.to_dict() == {1: "a", 2: "abc"}
    assert features["none_features"].query("layer > 0")["label"].tolist() == [0, 0, 1]


def test_a_comeback_needs_ten_returns(tmp_path):
    swaps = [
        (f"s{n}", 1, 1, 9, items) for n in range(12) for items in ("a", "b", "a" if n < 10 else "c")
    ]
    asked = [("u", 1, 1, 9, items) for items in ("a", "bc", None)]
    row = build(tmp_path, swaps + asked)["user_item_features"].query("item_id == 'a'").iloc[0]
    names = [f"comeback_ratio_{name}" for name in ("min", "mean", "max", "sum", "len")]
    assert row[names].tolist() == pytest.approx([0, 5 / 12, 10 / 12, 10 / 12, 2])


def test_no_feature_changes_when_the_targets_basket_does(features, tmp_path):
    changed = build(tmp_path, [(*o[:4], "bdce") if o[4] == "ae" else o for o in ORDERS])
    for table in TABLES:
        before, after = (
            f[table].query("layer > 0").drop(columns="label", errors="ignore")
            for f in (features, changed)
        )
        assert len(before)
        pd.testing.assert_frame_equal(before.reset_index(drop=True), after.reset_index(drop=True))
    assert changed["user_item_features"].query("layer == 1")["label"].tolist() == [0, 1, 1, 1]


def test_on_a_dated_log_a_layer_sees_nothing_after_its_day(log, monkeypatch):
    monkeypatch.setitem(
        PRESETS, "standard", replace(STANDARD, downsample_below=0)
    )  # it goes by label
    late = log["date"] > "2024-05-12"
    swapped = log.assign(item_id=log["item_id"].mask(late, "i00"), item_name=None, category="x")
    runs = [in_memory(each.assign(category="x")) for each in (log, swapped)]
    for table in TABLES:
        before, after = (run.table(table).arrays() for run in runs)
        for name in before.keys() - {"label"}:
            np.testing.assert_array_equal(
                *(rows[name][rows["layer"] > 0] for rows in (before, after)), name
            )
    assert np.isnan(arrays(runs[0].table("datetime_features").read())["order_hour_of_day"]).all()

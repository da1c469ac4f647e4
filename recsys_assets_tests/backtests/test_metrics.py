import json

import numpy as np
import pandas as pd
import pytest

from recsys_assets import api
from recsys_assets.methods import metrics
from recsys_assets.methods.metrics import Truth


def one_user(metric, said, bought):
    truth = Truth.of(np.zeros(len(bought), int), np.array(bought), 1)
    lists = {
        "user": np.zeros(len(said), int),
        "item": np.array(said),
        "rank": np.arange(len(said)) + 1,
    }
    return metric(lists, truth)[0]


@pytest.mark.parametrize(
    ("metric", "said", "bought", "expected"),
    [
        (metrics.average_precision, range(12), range(20), 1),
        (metrics.average_precision, [1], [1, 2], 1 / 2),
        (metrics.average_precision, [1, 9, 2], [1, 1, 2], 5 / 6),
        (metrics.ndcg, [9, 1], [1, 2], (1 / np.log2(3)) / (1 + 1 / np.log2(3))),
        (metrics.recall, [1, 9], [1, 2, 3], 1 / 3),
        (metrics.precision, [1, 9], [1, 2, 3], 1 / 2),
        (metrics.f1, [-1], [-1], 1),
        (metrics.f1, [1, -1], [1], 2 / 3),
    ],
)
def test_by_hand(metric, said, bought, expected):
    assert one_user(metric, said, bought) == pytest.approx(expected)


def test_the_interval_is_about_two_standard_errors_wide_on_each_side():
    scores = np.random.default_rng(0).normal(size=(1, 400))
    found = metrics.estimate(scores, seed=0)
    assert found["high"] - found["low"] == pytest.approx(4 / 20, rel=0.2)
    assert metrics.estimate(scores + 1, 0, minus=scores)["low"] == pytest.approx(1)


def test_a_backtest_equals_a_run_at_that_cutoff_scored_independently(finished, log):
    found = json.loads(finished.exported()["metrics.json"])
    day = found["cutoffs"][-1]
    past, hidden = log[log["date"] <= day], log[log["date"] > day]
    options = {"weeks": 10, "shards": 2}

    lists = api.recommend(past, **options).groupby("user_id")["item_id"].agg(list)
    precisions = []
    for user, bought in hidden.groupby("user_id")["item_id"].agg(set).items():
        ranks = [rank for rank, item in enumerate(lists[user], 1) if item in bought]
        precisions.append(sum(n / rank for n, rank in enumerate(ranks, 1)) / min(len(bought), 12))
    assert found["lists"]["recommend"]["map@12"]["by_cutoff"][-1] == pytest.approx(
        np.mean(precisions)
    )

    baskets = api.reorder(past, **options).fillna("None").groupby("user_id")["item_id"].agg(set)
    visits = hidden[hidden["date"] == hidden.groupby("user_id")["date"].transform("min")]
    owned, scores = past.groupby("user_id")["item_id"].agg(set), []
    for user, bought in visits.groupby("user_id")["item_id"].agg(set).items():
        true = bought & owned[user] or {"None"}
        scores.append(2 * len(true & baskets[user]) / (len(true) + len(baskets[user])))
    assert found["baskets"]["reorder"]["f1"]["by_cutoff"][-1] == pytest.approx(np.mean(scores))

    expected = api.demand(past, **options).set_index("item_id")["expected_units"]
    errors = pd.Series(expected.sub(hidden["item_id"].value_counts(), fill_value=0))
    assert found["demand"]["demand"]["rmse"]["by_cutoff"][-1] == pytest.approx(
        (errors**2).mean() ** 0.5, abs=1e-3
    )


def test_the_models_beat_the_naive_baselines(finished):
    found = json.loads(finished.exported()["metrics.json"])
    assert found["lists"]["best sellers"]["map@12_difference"]["low"] > 0
    assert found["baskets"]["last order"]["f1_difference"]["low"] > 0
    assert found["demand"]["last week"]["rmse_difference"]["mean"] < 0
    common = max(found["calibration"], key=lambda each: each["rows"])
    assert common["predicted"] == pytest.approx(common["observed"], abs=0.02)

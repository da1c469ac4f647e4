import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recsys_assets import api
from recsys_assets.compute.threads import use_threads
from recsys_assets.deliver.exports.files import csv_bytes
from recsys_assets.methods.trending.scores import decay
from recsys_assets.settings import Settings
from recsys_assets_tests.shops import Shop, in_memory, log_of, with_ids

LAST = pd.Timestamp("2024-05-16")
purchases = st.lists(
    st.tuples(st.integers(0, 60), st.integers(0, 5), st.integers(0, 15)), min_size=1, max_size=60
)


def aged(rows):
    return log_of(
        *((f"{LAST - pd.Timedelta(days=age):%F}", f"u{u}", f"i{i}") for age, u, i in rows)
    )


def test_decay_has_the_published_values():
    ages = [0, 1, 2, 7, 14, 28, 90, 365, 516, 517, 625]
    expected = [146810, 146810, 117226, 45439, 14803, 4279, 1635, 309, 101, 99, 0]
    assert decay(Settings())[ages].round().tolist() == expected


def test_a_case_worked_by_hand():
    # a sells 2, 1 and 0 times in weeks 0, 1 and 2; b 3, 0 and 0; c only before week 0.
    rows = [(0, 1, "a"), (6, 2, "a"), (7, 1, "a"), *[(2, 2, "b")] * 3, (14, 1, "c")]
    run = in_memory(aged(rows))
    assert run.table("weekly_sales").read()["purchases"].to_pylist() == [2, 3, 1, 1]
    assert run.table("quotient").read()["quotient"].to_pylist() == [1, 1, 2]
    assert run.table("trending_items").read().to_pydict() == {
        "rank": [1, 2, 3],
        "item": [0, 1, 2],
        "trend": [4, 3, 0],
    }
    scores = run.table("purchase_scores").read()["score"].to_pylist()
    assert scores == pytest.approx([146810 + 2 * 45439, 54385, 3 * 117226], abs=2)
    assert run.table("trending_lists").read()["item"].to_pylist() == [0, 1, 2, 1, 0, 2]


def obvious_lists(log):
    age = (pd.to_datetime(log["date"]).max() - pd.to_datetime(log["date"])).dt.days
    sold = log.groupby([age // 7, "item_id"])["date"].transform("size")
    quotient = log["item_id"].map(log[age < 7]["item_id"].value_counts()).fillna(0) / sold
    x = age.clip(lower=1)
    score = quotient * (25000 / np.sqrt(x) + 150000 * np.exp(-0.2 * x) - 1000).clip(lower=0)
    trend = quotient.groupby(log["item_id"]).sum().round(6)
    count = log["item_id"].value_counts()
    fill = sorted(trend.index, key=lambda item: (-trend[item], 0 if trend[item] else -count[item]))
    lists = {}
    for user, own in score.groupby([log["user_id"], log["item_id"]]).sum().groupby(level=0):
        own = own[user][own[user] > 100].round(2).sort_values(ascending=False, kind="stable")
        lists[user] = list(dict.fromkeys([*own.index, *fill]))[:12]
    return lists


@given(purchases)
@settings(max_examples=25)
def test_lists_equal_the_obvious_version(rows):
    found = api.trending(aged(rows), shards=2).groupby("user_id")["item_id"].agg(list)
    assert found.to_dict() == obvious_lists(aged(rows))


@given(purchases, st.randoms(), st.integers(0, 60), st.integers(1, 5), st.integers(1, 3))
@settings(max_examples=20)
def test_row_order_file_split_shards_and_threads_change_nothing(rows, random, cut, shards, threads):
    def export(files, shards, threads):
        use_threads(threads)
        with tempfile.TemporaryDirectory() as folder:
            run = Shop(Path(folder)).put(files).in_memory(shards=shards)
        return csv_bytes(with_ids(run, "trending_lists"), header=True)

    mixed = random.sample(rows, len(rows))
    parts = {
        f"{side}.csv": aged(r for r in mixed if (r[0] < cut) == side) for side in (True, False)
    }
    assert export(parts, shards, threads) == export({"log.csv": aged(rows)}, 1, 2)


def test_the_export_is_the_same_with_other_shards_and_threads(new_shop, finished, log):
    shop = new_shop({"log.csv": log.sample(frac=1, random_state=0)})
    shop.configure("shards = 5\nweeks = 10\nthreads = 1")
    shop.run("trending")
    assert shop.exported()["trending.csv"] == finished.exported()["trending.csv"]

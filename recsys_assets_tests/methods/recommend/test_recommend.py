import numpy as np
import pandas as pd
import pytest

from recsys_assets import api
from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.device import Device
from recsys_assets.methods.lists.reasons import WORDS
from recsys_assets.methods.purchases.sales_history import SalesHistory
from recsys_assets.methods.recommend import training
from recsys_assets.methods.recommend.shop_signals import ShopSignals, coded
from recsys_assets.methods.recommend.steps import sample_histories
from recsys_assets.steps.parameters import call
from recsys_assets_tests.shops import in_memory, log_of


def training_of(log):
    run = in_memory(log)
    sample = sample_histories(run.table("purchases"), run.table("users"), run.facts, seed=0)
    sales = SalesHistory(run.table("daily_sales").arrays(), run.facts.items)
    catalogue = coded(run.table("items").read())
    return training.RankerTraining(sample, sales, catalogue, run.store.settings, False, 0, Device())


def test_the_ranker_is_used_where_it_wins_and_every_item_has_a_reason(finished):
    lists = finished.export("recommendations.csv")
    assert finished.manifest()["recommendations.csv"]["method"] == "ranker"
    assert list(lists) == ["user_id", "rank", "item_id", "item_name", "score", "reason"]
    assert set(lists["reason"]) <= set(WORDS.values())
    bought = [
        pair in set(finished.purchases())
        for pair in zip(lists["user_id"][:50], lists["item_id"], strict=False)
    ]
    assert (lists["reason"][:50] == "You bought this before").tolist() == bought


def test_a_ranker_that_loses_gives_way_to_the_best_simple_method(log, monkeypatch):
    monkeypatch.setitem(training.PARAMETERS, "min_child_weight", 1e9)
    lists = api.recommend(log)
    assert lists.attrs["method"] in ("decayed count", "trending")
    assert "did not beat" in lists.attrs["note"]
    assert (lists.groupby("user_id").size() == 12).all()


def test_new_and_dormant_users_get_full_lists(log):
    dormant = log_of(("2023-01-05", "dormant", "i07"))
    users = pd.DataFrame({"user_id": ["new", "user001"], "age": [30, 31]})
    lists = (
        api.recommend(pd.concat([dormant, log]), users=users)
        .groupby("user_id")["item_id"]
        .nunique()
    )
    assert (lists["new"], lists["dormant"]) == (12, 12)


def test_new_items_only(log):
    lists = api.recommend(log, new_items_only=True)
    assert lists.merge(log, on=["user_id", "item_id"]).empty
    assert lists.groupby("user_id").size().median() == 12


def test_variants_of_a_bought_product_are_candidates(log):
    items = pd.DataFrame({"item_id": ["i00", "rare"], "family": "shirt"})
    extra = log_of(("2024-05-19", "x", "rare"), ("2024-05-19", "y", "i00"))
    run = in_memory(pd.concat([log, extra]), items=items)
    variants = (
        run.table("candidates").read().to_pandas().query("user == user.max() and variant_score > 0")
    )
    assert run.table("items").read()["item_id"].take(variants["item"].to_numpy()).to_pylist() == [
        "i00",
        "rare",
    ]


def test_a_training_week_sees_nothing_after_its_day(log):
    day = 19_850  # 2024-05-07
    later = log["date"] > "2024-05-14"
    weeks = [training_of(each).week_after(day) for each in (log, log[~later])]
    np.testing.assert_array_equal(weeks[0].matrix, weeks[1].matrix)
    run, later_on = in_memory(log[log["date"] <= "2024-05-07"]), training_of(log)
    past = ShopSignals.as_of(
        later_on.sales, later_on.sample.until(day), later_on.catalogue, later_on.decay
    )
    for table in ("signals", "co_purchases", "quotient"):
        for name, stored in getattr(
            call(ShopSignals.of, run.table, run.store.settings), table
        ).items():
            np.testing.assert_allclose(getattr(past, table)[name], stored, rtol=1e-6, err_msg=name)


def test_related_items_find_the_pairs_that_go_together(finished):
    best = finished.export("related_items.csv").query("rank == '1'")
    partners = best["item_id"].str[1:].astype(int) ^ 1
    assert (best["related_item_id"].str[1:].astype(int) == partners).mean() > 0.5


def test_co_purchases_by_hand():
    rows = [
        ("2024-01-01", user, item)
        for user, items in (("u", "ab"), ("v", "ab"), ("w", "a"))
        for item in items
    ]
    pairs = arrays(in_memory(log_of(*rows)).table("co_purchases").read())
    assert pairs["together"] == pytest.approx([2 / np.sqrt((3 + 3) * (2 + 3))] * 2)

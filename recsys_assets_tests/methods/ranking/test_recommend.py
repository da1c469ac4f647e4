import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pytest

from recsys_assets import api
from recsys_assets.compute.arrow import arrays
from recsys_assets.methods.lists.reasons import WORDS, Reason
from recsys_assets.methods.ranking import training
from recsys_assets.methods.ranking.neighbours import EASE_RIDGE, Neighbours
from recsys_assets.methods.ranking.past import Past
from recsys_assets.methods.ranking.shop_signals import ShopSignals
from recsys_assets.methods.ranking.weeks import PastWeeks
from recsys_assets.steps.parameters import call
from recsys_assets_tests.shops import in_memory, log_of, with_ids


def weeks_of(log, new_only):
    run = in_memory(log)
    past = call(Past.of, run.table, run.store.settings)
    return PastWeeks(past, run.store.settings, new_only)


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


def test_variants_of_a_bought_product_are_candidates(log):
    items = pd.DataFrame({"item_id": ["i00", "rare"], "family": "shirt"})
    extra = log_of(("2024-05-19", "x", "rare"), ("2024-05-19", "y", "i00"))
    run = in_memory(pd.concat([log, extra]), items=items)
    variants = with_ids(run, "candidates").filter(pc.field("reason") == WORDS[Reason.VARIANT])
    assert variants.filter(pc.field("user_id") == "y")["item_id"].to_pylist() == ["rare"]


@pytest.mark.parametrize("new_only", [False, True])
def test_a_training_week_sees_nothing_after_its_day(log, new_only):
    day = 19_850  # 2024-05-07
    later = log["date"] > "2024-05-14"
    sources = [weeks_of(each, new_only) for each in (log, log[~later])]
    weeks = [each.week_after(day, None, may_validate=True) for each in sources]
    np.testing.assert_array_equal(weeks[0].matrix, weeks[1].matrix)
    run, then = in_memory(log[log["date"] <= "2024-05-07"]), sources[0].past.until(day)
    past = ShopSignals.as_of(then, Neighbours.of(then), sources[0].decay)
    stored = call(ShopSignals.of, run.table, run.store.settings)
    tables = [
        (shop.signals, shop.neighbours.to_columns(), shop.get_quotient()) for shop in (past, stored)
    ]
    for made, wanted in zip(*tables, strict=True):
        for name in wanted:
            np.testing.assert_allclose(made[name], wanted[name], rtol=1e-6, err_msg=name)


def test_weeks_that_share_neighbours_get_none_from_their_future(log, monkeypatch):
    source = weeks_of(log, False)
    monkeypatch.setattr(Neighbours, "of", lambda past: past.sample.day)
    days = range(19_850, 19_850 - 7 * 11, -7)
    given = dict(source.with_neighbours(days))
    assert list(given) == list(days)
    weeks_old = [as_of and (day - as_of) // 7 for day, as_of in given.items()]
    assert weeks_old == [None] * 4 + [3, 2, 1, 0, 2, 1, 0]


def test_co_purchases_by_hand():
    rows = [
        ("2024-01-01", user, item)
        for user, items in (("u", "ab"), ("v", "ab"), ("w", "a"))
        for item in items
    ]
    pairs = arrays(in_memory(log_of(*rows)).table("co_purchases").read())
    assert pairs["together"] == pytest.approx([2 / np.sqrt((3 + 3) * (2 + 3))] * 2)


def test_taste_is_a_ridge_regression_of_each_item_on_the_others():
    bought = np.random.default_rng(0).random((400, 5)) < 0.5
    bought[:, 1] |= bought[:, 0]
    rows = [("2024-01-01", f"u{user}", f"i{item}") for user, item in np.argwhere(bought)]
    pairs = in_memory(log_of(*rows)).table("co_purchases").read().to_pandas()
    others = np.delete(bought, 1, axis=1).astype(float)
    ridge = np.linalg.solve(others.T @ others + EASE_RIDGE * np.eye(4), others.T @ bought[:, 1])
    assert pairs.query("other_item == 1")["taste"].tolist() == pytest.approx(ridge, rel=1e-4)

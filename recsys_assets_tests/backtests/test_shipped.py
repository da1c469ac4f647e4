"""The backtests score the lists and forecasts that the shop's settings give."""

import pytest

from recsys_assets import api
from recsys_assets_tests.methods.demand.test_demand import steady


def scores(log, **settings):
    found = api.evaluate(log, backtests=1, preset="fast", **settings)
    return found.set_index(["method", "metric"])["mean"].groupby(["method", "metric"]).first()


@pytest.fixture(scope="module")
def usual(log):
    return scores(log)


@pytest.mark.parametrize("rule", [{"top_k": 3}, {"max_per_category": 1}])
def test_shorter_lists_find_less(log, usual, rule):
    found = scores(log, **rule)
    for method in ("recommend", "trending", "best sellers"):
        assert found[method, "recall"] < usual[method, "recall"]


def test_lists_of_new_items_are_scored_on_first_purchases(log, usual):
    found = scores(log, new_items_only=True)
    assert (
        found["recommend", "recall"]
        == found["recommend", "recall_new"]
        > usual["recommend", "recall_new"]
    )


def test_demand_is_scored_over_the_horizon():
    log = steady(a=10)
    log = log.assign(quantity=1 + (log["date"] > "2024-02-25"))  # twice as much in the last 14 days
    assert scores(log, horizon_days=14)["demand", "rmse"] == pytest.approx(140)


def test_a_shop_with_few_items_at_the_first_cutoff(shop, log):
    early = (log["date"] < "2024-05-10") & (log["item_id"] > "i03")
    shop.put({"log.csv": log[~early]}).run("evaluate", preset="fast", top_k=20)
    assert b"list of 20" in shop.exported()["report.html"]


def test_each_marketing_result_stands_beside_its_baselines(log):
    found = api.evaluate(
        log.assign(price=2), backtests=1, preset="fast", lists={"mail": {"again": 2}}
    )
    means = found.set_index(["section", "metric", "method"])["mean"].sort_index()
    assert set(means["discoveries", "map@12"].index) == {"discover", "item to item", "best sellers"}
    assert means["related", "recall", "related"] > means["related", "recall", "best sellers"]
    assert set(means["named/mail", "precision"].index) == {"lists", "latest and best sellers"}
    for metric in ("brier", "orders_rmse", "spend_rmse"):
        assert set(means["customers", metric].index) >= {"customers", "BG/NBD", "as before"}
    assert 0.5 < means["customers", "auc", "customers"] <= 1

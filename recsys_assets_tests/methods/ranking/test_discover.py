import numpy as np
import pandas as pd
import pytest

from recsys_assets import api
from recsys_assets_tests.shops import log_of

KINDS = ("tea", "soap", "wine", "yarn", "seed", "book")


def launching_shop(days=150, users=240):
    """Each user keeps to one kind of item, and each kind gets a new one every week, which sells."""
    rng, rows = np.random.default_rng(0), []
    for day in range(days):
        for user in np.flatnonzero(rng.random(users) < 0.08):
            launch = (day + 5) // 7 - rng.geometric(0.45) + 1
            rows.append((day, user, KINDS[user % len(KINDS)], launch))
    day, user, kind, launch = map(pd.Series, zip(*rows, strict=True))
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "user_id": "u" + user.astype(str),
            "item_id": kind + launch.astype(str),
            "item_name": "Fine " + kind + " no. " + launch.astype(str),
            "category": kind,
        }
    )


def test_discoveries_are_full_new_and_what_new_items_only_gives(finished, log):
    lists = finished.export("discoveries.csv")
    assert list(lists) == list(finished.export("recommendations.csv"))
    assert lists.merge(log, on=["user_id", "item_id"]).empty
    assert set(lists.groupby("user_id")["item_id"].nunique()) == {12}
    assert api.recommend(log, new_items_only=True)["item_id"].tolist() == lists["item_id"].tolist()


@pytest.mark.parametrize("known_by", ["item_name", "category"])
@pytest.mark.parametrize("days", [20, 150])
def test_an_item_launched_today_reaches_those_who_buy_its_kind(known_by, days):
    log = launching_shop(days)
    launched = {"item_id": "fresh", "item_name": "Fine tea no. 99", "category": "tea"}
    first_sale = pd.DataFrame([{"date": log["date"].max(), "user_id": "stranger", **launched}])
    lists = api.discover(pd.concat([log, first_sale])[["date", "user_id", "item_id", known_by]])
    drinks_tea = log.groupby("user_id")["category"].first() == "tea"
    rank = lists.query("item_id == 'fresh'").set_index("user_id")["rank"].reindex(drinks_tea.index)
    assert rank[drinks_tea].notna().mean() > 0.8
    assert (rank[~drinks_tea] <= rank[drinks_tea].median()).mean() < 0.1
    assert "New, and like what you buy" in set(lists.query("item_id == 'fresh'")["reason"])


def test_a_tiny_shop_gets_what_similar_customers_bought():
    baskets = {"ann": "ab", "bob": "ab", "cy": "a", "di": "c", "ed": "c", "flo": "c", "gus": "abc"}
    rows = [("2024-01-01", user, item) for user, items in baskets.items() for item in items]
    lists = api.discover(log_of(*rows))
    assert lists.attrs["method"] == "item to item"
    by_user = lists.groupby("user_id")["item_id"].agg("".join)
    assert by_user["cy"] == "bc" and "gus" not in by_user

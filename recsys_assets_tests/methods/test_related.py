import numpy as np
import pandas as pd

from recsys_assets import api
from recsys_assets_tests.shops import log_of


def orders_of(*baskets, date="2024-06-01"):
    rows = [(date, f"u{number}", item) for number, items in enumerate(baskets) for item in items]
    return log_of(*rows)


def related_to(item, log, **more):
    return api.related(log, **more).query("item_id == @item")["related_item_id"].tolist()


def test_related_items_find_the_pairs_that_go_together(finished):
    lists = finished.export("related_items.csv")
    assert ",".join(lists) == "item_id,item_name,rank,related_item_id,related_item_name,score"
    best = lists.query("rank == '1'")
    partners = best["item_id"].str[1:].astype(int) ^ 1
    assert (best["related_item_id"].str[1:].astype(int) == partners).mean() > 0.5


def test_a_coincidence_and_an_item_that_no_longer_sells_are_left_out():
    old = orders_of(*[["bread", "lard"]] * 9, date="2024-01-01")
    log = pd.concat([old, orders_of(*[["bread", "butter"]] * 5, ["bread", "caviar"])])
    assert related_to("bread", log) == ["butter"]
    assert related_to("caviar", log)[0] == "bread"  # which is all that is known of it


def test_one_variant_stands_for_a_product():
    log = orders_of(
        *[["belt", "s", "m", "l"]] * 3, ["belt", "m", "l"], *[["belt", "hat"]] * 2, ["belt", "m"]
    )
    by_family = pd.DataFrame(
        {"item_id": ["s", "m", "l", "belt", "hat"], "family": [*"jjj", None, None]}
    )
    names = ["Jeans - S", "Jeans - M", "Jeans - L", "Belt", "Hat"]
    for items in (by_family, by_family[["item_id"]].assign(item_name=names)):
        assert related_to("belt", log, items=items) == ["m", "hat"]
    assert related_to("belt", log, items=by_family, unavailable=["m"]) == ["l", "hat"]


def test_best_sellers_take_at_most_a_quarter_of_a_list():
    rng, staples = np.random.default_rng(0), [f"staple{n}" for n in range(12)]
    log = orders_of(
        *(
            [*rng.choice(staples, 6, replace=False), *map(str, rng.integers(70, size=4))]
            for _ in range(600)
        )
    )
    lists = api.related(log)
    assert set(lists.groupby("item_id").size()) == {12}
    assert lists["related_item_id"].isin(staples).groupby(lists["item_id"]).sum().max() == 3


def test_guests_count_only_where_their_orders_are_told_apart():
    log = (
        orders_of("ab", "ab", "cd", "cd")
        .rename(columns={"user_id": "order_id"})
        .assign(user_id=None)
    )
    assert related_to("a", log) == ["b"]
    days = pd.concat([log, log.assign(date="2024-06-02")]).drop(columns="order_id")
    assert api.related(days).empty


def test_a_cart_adds_up_its_items_scores(finished):
    scores = finished.asset("related_scores").query("item_id in ('i04', 'i10')")
    expected = scores.groupby("other_item_id")["score"].sum().drop(["i04", "i10"], errors="ignore")
    cart = api.cart(["i04", "i10", "i04", "never sold"], finished.path)
    np.testing.assert_allclose(cart["score"], expected[cart["item_id"]], rtol=1e-5)
    assert set(cart["item_id"][:2]) == set(expected.nlargest(2).index)
    assert api.cart([], finished.path).empty


def test_explain_gives_the_orders_behind_each(finished, log):
    output = finished.invoke("explain", "--item", "i04").output
    orders = log.groupby(["user_id", "date"])["item_id"].agg(set)
    shared = sum({"i04", "i05"} <= items for items in orders)
    assert next(line for line in output.splitlines() if "[i05]" in line).endswith(
        f"in {shared} recent order(s) with it"
    )
    assert "no item 'x'" in finished.invoke("explain", "--item", "x").output

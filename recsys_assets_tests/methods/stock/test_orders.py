"""The purchase order, from data frames."""

import warnings

import numpy as np
import pandas as pd
import pytest

from recsys_assets import api
from recsys_assets.errors import InputError
from recsys_assets.methods.stock import policy

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DAYS = pd.date_range("2024-01-01", periods=140)  # to Sunday, 19 May


def sales(**units):
    frames = (
        pd.DataFrame({"date": DAYS, "item_id": item, "quantity": each})
        for item, each in units.items()
    )
    return pd.concat(frames).query("quantity > 0")


def frame(columns, *rows):
    return pd.DataFrame(rows, columns=columns.split())


def order(log, on_hand, **more):
    stock = frame("item_id on_hand", *on_hand.items()) if isinstance(on_hand, dict) else on_hand
    return api.stock(log, stock=stock, **more).set_index("item_id")


def notes(*arguments, **more):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return order(*arguments, **more), " ".join(str(each.message) for each in caught)


def test_steady_demand_worked_by_hand():
    """Each item sells 10 a day. An order takes 14 days and has to last 7 more: 210 units in all."""
    found = order(
        sales(plain=10, late=10, least=10, short=10, full=10, quick=10),
        {"plain": 150, "late": 100, "least": 195, "short": 35, "full": 400, "quick": 45},
        incoming=frame("item_id quantity arrival_date", ("late", 75, "2024-05-27")),
        items=frame(
            "item_id pack_size min_order lead_time_days supplier unit_cost",
            ("plain", 24, None, None, "Acme", 1.5),
            ("late", 25, None, None, None, None),
            ("least", 12, 50, None, None, None),
            ("short", 25, None, None, None, None),
            ("quick", 40, None, 3, None, None),
        ),
    )
    assert found["order_units"].to_dict() == {
        "plain": 72,  # 210 - 150 = 60, in packs of 24
        "late": 50,  # 210 - 100 - 75 = 35, in packs of 25
        "least": 60,  # 15 are needed, but at least 50, in packs of 12
        "short": 75,  # what is lost before it arrives stays lost, so only the 70 after that
        "quick": 80,  # 100 - 45 = 55, in packs of 40
        "full": 0,
    }
    assert found["expected_units"].to_dict() == dict.fromkeys(found.index, 210) | {"quick": 100}
    assert found.loc["plain", ["supplier", "order_cost"]].tolist() == ["Acme", 108]
    runs_out = found["runs_out_date"].astype(str)
    assert (runs_out["short"], runs_out["late"]) == ("2024-05-23", "2024-06-06")
    assert found.loc[["short", "late"], "stockout_chance"].tolist() == [1, 0]


def test_a_higher_service_level_orders_more():
    log = sales(a=np.random.default_rng(0).poisson(10, len(DAYS)))
    units = [
        order(log, {"a": 140}, service_level=level)["order_units"]["a"]
        for level in (0.5, 0.9, 0.99)
    ]
    assert 55 < units[0] < units[1] < units[2] < 130


def test_every_row_says_what_it_is():
    log = sales(sells=1, heap=1, barred=1, uncounted=1, below=1, dead=(DAYS < "2024-01-03") * 1)
    on_hand = {
        "sells": 40,
        "heap": 900,
        "barred": 0,
        "below": -20,
        "dead": 30,
        "new": 0,
        "never": 5,
    }
    found, said = notes(log, on_hand, unavailable=["barred"])
    assert found["status"].to_dict() == {
        "below": "order",
        "uncounted": "no stock row",
        "barred": "unavailable",
        "dead": "dead stock",
        "heap": "overstock",
        "never": "dead stock",
        "new": "no sales",
        "sells": "enough",
    }
    assert found["order_units"].drop(["below", "uncounted"]).eq(0).all()
    assert np.isnan(found["order_units"]["uncounted"]) and 7 <= found["order_units"]["below"] <= 11
    assert (
        "left empty: 'uncounted'" in said and "negative stock counts as none, for 'below'" in said
    )


def test_an_overdue_delivery_is_named_and_does_not_bridge_the_wait():
    incoming = frame(
        "item_id quantity arrival_date", ("a", 500, "2024-05-10"), ("b", 500, "2024-01-10")
    )
    found, said = notes(sales(a=10, b=10), {"a": 50, "b": 50}, incoming=incoming)
    assert found.loc["a", ["order_units", "stockout_chance"]].tolist() == [0, 1]
    assert found["order_units"]["b"] >= 70
    assert "'a' are overdue, and" in said and "'b' are overdue by more" in said


STORES = pd.concat([sales(a=10).assign(store_id="North"), sales(a=2).assign(store_id="South")])


def test_each_store_gets_its_own_order_unless_the_stock_is_the_whole_shops():
    stock = frame(
        "item_id store_id on_hand", ("a", "north", 0), ("a", "South", 0), ("a", "Depot", 9)
    )
    found, said = notes(STORES, stock)
    assert found.set_index("store_id")["expected_units"].to_dict() == {
        "North": 210,
        "South": 42,
        "Depot": 0,
    }
    assert "sold nothing: 'Depot'" in said
    whole = order(STORES, {"a": 0})
    assert "store_id" not in whole and whole["expected_units"]["a"] == 252
    assert api.demand(STORES)["expected_units"].tolist() == [84]


SPAN = "item_id start_date end_date"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"promotions": frame(SPAN, ("a", "2024-05-20", "2024-05-01"))},
            "line 2.*before the start",
        ),
        (
            {"stockouts": frame(f"{SPAN} store_id", ("a", "2024-05-01", "2024-05-02", "East"))},
            "'East' is no store",
        ),
        (
            {"incoming": frame("item_id quantity arrival_date", ("a", 5, "2024-06-01"))},
            "no store_id",
        ),
        ({"incoming": frame("item_id quantity", ("a", 5))}, "no column arrival_date"),
        ({"stock": frame("item_id store_id on_hand", ("a", "East", 1))}, "log's store ids"),
        ({"stock": frame("item_id on_hand", ("a", "lots"))}, "'lots' is not a number"),
        ({"stock": frame("item_id on_hand", ("z", 1))}, "has ever sold"),
        ({"items": frame("item_id lead_time_days", ("a", -3))}, "from 0 to 730"),
        ({"stock": None}, "needs a stock file"),
    ],
)
def test_bad_files_get_a_clear_error(files, words):
    stock = frame("item_id store_id on_hand", ("a", "North", 1), ("a", "South", 1))
    with pytest.raises(InputError, match=words):
        api.stock(STORES, **{"stock": stock} | files)


def test_a_steady_seller_that_is_sold_out_is_ordered_as_before():
    log = sales(a=10, gone=(DAYS < "2024-04-20") * 10)
    assert order(log, {"a": 0, "gone": 0})["expected_units"]["gone"] == pytest.approx(210, rel=0.05)
    assert order(log, {"a": 0, "gone": 80})["expected_units"]["gone"] < 120


def test_a_list_of_stockouts_is_believed_only_while_it_is_kept_up():
    log = sales(a=10, gone=(DAYS < "2024-04-20") * 10)

    def expected(listed_day):
        stockouts = frame("item_id start_date end_date", ("a", listed_day, listed_day))
        return order(log, {"a": 0, "gone": 0}, stockouts=stockouts)["expected_units"]["gone"]

    assert expected(DAYS[-60]) == pytest.approx(210, rel=0.05)
    assert expected(DAYS[-5]) < 120


def test_an_item_that_is_long_gone_is_not_ordered():
    log = sales(a=10, gone=(DAYS < "2024-02-01") * 10, left=(DAYS < "2024-02-01") * 10)
    found = order(
        log, {"a": 0, "gone": 0, "left": 500}, items=frame("item_id min_order", ("gone", 500))
    )
    assert (found["order_units"]["gone"], found["status"]["left"]) == (0, "dead stock")


def test_a_few_sales_without_a_store_and_one_stores_closure_change_nothing():
    closed = (STORES["store_id"] == "South") & STORES["date"].between("2024-05-01", "2024-05-15")
    log = pd.concat([STORES[~closed], sales(a=1)[-1:]])
    found = order(log, frame("item_id store_id on_hand", ("a", "North", 999), ("a", "South", 0)))
    assert found.set_index("store_id")["expected_units"].to_dict() == pytest.approx(
        {"North": 210, "South": 42}, rel=0.03
    )


def test_goods_by_weight_and_a_frame_of_unavailable_items():
    terms, barred = frame("item_id pack_size", ("a", 0.05)), frame("item_id", ("b",))
    found = order(
        sales(a=0.25, b=1), {"a": 0, "b": 0}, items=terms, unavailable=barred, lead_time_days=0
    )
    assert 1.75 <= found["order_units"]["a"] < 2.6
    assert found["order_units"]["b"] == 0


def test_the_replay_beats_weeks_of_cover_where_promotions_are_known():
    rng, weeks = np.random.default_rng(1), np.arange(len(DAYS)) // 7
    promoted = rng.random((20, 20)) < 0.2
    log = sales(**{f"i{n}": rng.poisson(3 * (1 + 3 * promoted[n, weeks])) for n in range(20)})
    rows = [(f"i{n}", DAYS[7 * week], DAYS[7 * week + 6]) for n, week in np.argwhere(promoted)]
    scores = api.evaluate(log, promotions=frame(SPAN, *rows), backtests=2)
    scores = scores.set_index(["section", "method", "metric"])["mean"]
    assert scores["stock", "stock", "cost"] < 0.7 * scores["stock", "weeks of cover", "cost"]
    assert 0.9 < scores["stock", "stock", "fill_rate"] <= 1
    assert abs(scores["demand", "demand", "bias"]) < 0.1
    assert 0.6 < scores["demand", "demand", "within_range_best_sellers"] <= 1


def test_a_level_drawn_near_zero_is_no_demand():
    series = np.arange(300)
    spells = np.tile([0.02, 2, 0.3, 0, 0], (len(series), 1))  # slow, lumpy and very unsure
    nothing, seeds = np.zeros(len(series)), series.astype(np.uint32)
    units, _ = policy._play(spells, np.append(series, 300), nothing, nothing > 0, seeds, 0.9, 1000)
    assert (units == 0).all()

import pandas as pd
import pytest

from recsys_assets import api


def steady(days=70, **units):
    dates = pd.date_range("2024-01-01", periods=days)
    rows = [
        (date, f"u{n}", item)
        for date in dates
        for item, count in units.items()
        for n in range(count)
    ]
    return pd.DataFrame(rows, columns=["date", "user_id", "item_id"])


def forecast(log, **settings):
    return api.demand(log, **settings).set_index("item_id")


def test_steady_sales_continue_over_the_horizon():
    found = forecast(steady(a=10).assign(quantity=0.5), horizon_days=14).loc["a"]
    assert found["expected_units"] == pytest.approx(70)
    assert found["low_units"] < 70 == found["recent_units"] < found["high_units"]
    assert (str(found["start_date"]), str(found["end_date"])) == ("2024-03-11", "2024-03-24")


def test_an_incomplete_last_day_does_not_drag_it_down():
    assert forecast(steady(a=10)[:-8]).loc["a", "expected_units"] == pytest.approx(70)


def test_a_few_days_of_history_are_scaled_up():
    assert forecast(steady(days=2, a=10)).loc["a", "expected_units"] == pytest.approx(70)


def test_a_steady_seller_that_stops_is_flagged():
    log = steady(a=10, b=3, c=1)
    gone = (log["item_id"] == "b") & (log["date"] > "2024-03-03")
    rare = (log["item_id"] == "c") & (log["date"].dt.day != 1)
    assert forecast(log[~gone & ~rare])["stopped_selling"].to_dict() == {
        "a": False,
        "b": True,
        "c": False,
    }


def test_the_flag_outlasts_a_month_of_silence():
    log = steady(days=100, a=10, b=3)
    found = forecast(log[(log["item_id"] == "a") | (log["date"] < "2024-03-01")]).loc["b"]
    assert found["stopped_selling"] and found["low_units"] == 0


def test_the_model_keeps_to_the_level_of_a_steady_shop(log):
    many = pd.concat([log.assign(item_id=log["item_id"] + suffix) for suffix in "abc"])
    weekly = len(many) / 20
    assert forecast(many)["expected_units"].sum() == pytest.approx(weekly, rel=0.15)


@pytest.mark.parametrize("missing", [("2024-02-05", "2024-03-03"), ("2024-03-06", "2024-03-08")])
def test_days_on_which_the_whole_shop_sold_nothing_are_unknown(missing):
    log = steady(a=10)
    found = api.demand(log[~log["date"].between(*missing)])
    assert found["expected_units"][0] == pytest.approx(70, rel=0.02)
    assert ("2024-02-05 to 2024-03-03" in found.attrs["note"]) == (missing[0] == "2024-02-05")


def test_a_shop_closed_at_weekends_sells_nothing_then():
    log = steady(days=68, a=10)  # it ends on a Friday
    log = log[log["date"].dt.day_of_week < 5]
    expected = [forecast(log, horizon_days=days).loc["a", "expected_units"] for days in (2, 3, 7)]
    assert expected == pytest.approx([0, 10, 50], abs=0.01)


def test_one_bulk_order_is_no_trend_but_a_rush_of_buyers_counts():
    log = steady(a=10).assign(quantity=1)
    bulk = log[-1:].assign(user_id="firm", quantity=2000)
    found = forecast(pd.concat([log, bulk])).loc["a"]
    assert (found["expected_units"], found["recent_units"]) == (pytest.approx(70), 2070)
    rush = pd.concat(log[-1:].assign(user_id=f"new{n}") for n in range(200))
    assert forecast(pd.concat([log, rush])).loc["a", "expected_units"] > 90


def test_an_item_three_days_old_goes_on_at_its_pace():
    log = steady(a=10, new=10, once=1)
    age = (log["date"].max() - log["date"]).dt.days
    found = forecast(log[age < log["item_id"].map({"a": 99, "new": 3, "once": 1})])[
        "expected_units"
    ]
    assert found["new"] == pytest.approx(70, rel=0.06)
    assert found["once"] <= 1

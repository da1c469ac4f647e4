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

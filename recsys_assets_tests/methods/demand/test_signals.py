"""What the forecast knows besides the level: promotions, stockouts and seasons."""

import numpy as np
import pandas as pd
import pytest

from recsys_assets import api
from recsys_assets.errors import InputError
from recsys_assets_tests.methods.stock.test_orders import DAYS, SPAN, frame, sales


def expected(log, **more):
    return api.demand(log, **more).set_index("item_id")["expected_units"]


def test_a_past_promotion_is_no_level_and_a_planned_one_lifts():
    weeks = np.isin(np.arange(len(DAYS)) // 7, [5, 11, 19])
    log = sales(again=10 + 20 * weeks, over=10 + 20 * weeks, first=10)
    past = [(item, DAYS[7 * w], DAYS[7 * w + 6]) for item in ("again", "over") for w in (5, 11, 19)]
    planned = [(item, "2024-05-20", "2024-05-26") for item in ("again", "first")]
    found = expected(log, promotions=frame(SPAN, *past, *past, *planned))
    assert found.to_dict() == pytest.approx({"again": 210, "first": 210, "over": 70}, rel=0.03)


def test_a_one_day_promotion_is_no_bulk_order():
    days = ["2024-03-06", "2024-04-17"]
    rows = frame(SPAN, *(("a", day, day) for day in (*days, "2024-05-22")))
    assert expected(sales(a=10 + 90 * DAYS.isin(pd.to_datetime(days))), promotions=rows)[
        "a"
    ] == pytest.approx(160, rel=0.1)


def test_a_promotions_lift_falls_on_its_own_days():
    plan = frame(f"{SPAN} discount", ("a", "2024-05-24", "2024-05-26", "50%"))
    early, week = (
        expected(sales(a=10), promotions=plan, horizon_days=days)["a"] for days in (4, 7)
    )
    assert (early, week > 100) == (pytest.approx(40), True)


def test_totals_by_month_are_refused():
    log = pd.DataFrame({"date": pd.date_range("2023-01-01", periods=12, freq="MS"), "item_id": "a"})
    with pytest.raises(InputError, match="totals by month"):
        api.demand(log)


def test_time_out_of_stock_is_unknown():
    log = sales(a=10, b=(DAYS < "2024-05-02") * 10)
    assert expected(log)["b"] < 55
    assert expected(log, stockouts=frame(SPAN, ("b", "02/05/2024", "19/05/2024")))[
        "b"
    ] == pytest.approx(70, rel=0.02)


@pytest.mark.parametrize("day", ["2024-01-07", "2024-01-01"], ids=["sunday", "monday"])
def test_weekly_totals(day):
    log = pd.DataFrame(
        {"date": pd.date_range(day, periods=20, freq="7D"), "item_id": "a", "quantity": 70}
    )
    (row,) = api.demand(log.drop([12, 13]), horizon_days=3).to_dict("records")
    assert (row["expected_units"], str(row["start_date"])) == (pytest.approx(30), "2024-05-20")


@pytest.mark.parametrize("years", [1, 2])
def test_last_years_season_or_else_the_categorys(years):
    rng, days = np.random.default_rng(0), pd.date_range(f"{2024 - years}-09-01", "2024-11-24")
    advent = ((days.month == 12) & (days.day < 24)) | ((days.month == 11) & (days.day > 24))
    rates = {f"plain{n}": 3 for n in range(30)} | {f"gift{n}": 1 + 9 * advent for n in range(5)}
    rates |= {"gift, new": (days > "2024-08") * 2, "plain, but only then": 10 * advent}
    log = pd.concat(
        pd.DataFrame(
            {
                "date": days,
                "item_id": item,
                "quantity": rng.poisson(rate, len(days)),
                "category": item[:4],
            }
        )
        for item, rate in rates.items()
    )
    found = expected(log.query("quantity > 0"), horizon_days=21) / 21
    # They sell 1 a day now. A season that was seen only once is trusted in part.
    assert {1: 5, 2: 7}[years] < found.filter(regex=r"gift\d").mean() < 13
    assert found["plain, but only then"] == pytest.approx(10, rel=0.35)
    assert found["gift, new"] > 8
    assert found.filter(regex=r"plain\d").mean() == pytest.approx(3, rel=0.15)


def test_the_range_is_in_whole_units_and_holds_four_weeks_in_five():
    rng = np.random.default_rng(0)
    rates = rng.uniform(1, 8, 300)
    log = sales(
        **{f"i{n:03d}": rng.negative_binomial(rate, 0.5, len(DAYS)) for n, rate in enumerate(rates)}
    )
    found = api.demand(log).sort_values("item_id")
    coming = rng.negative_binomial(7 * rates, 0.5)
    assert (found[["low_units", "high_units"]] % 1 == 0).all(axis=None)
    assert 0.75 < ((found["low_units"] <= coming) & (coming <= found["high_units"])).mean() < 0.88

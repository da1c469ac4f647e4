import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recsys_assets import api
from recsys_assets.backtests.customers import _auc
from recsys_assets.methods.customers.bg_nbd import BgNbd
from recsys_assets.methods.customers.visits import Visits
from recsys_assets_tests.shops import in_memory, with_ids

START = pd.Timestamp("2023-01-02")


def log_from(days, prices=None):
    rows = [(START + pd.Timedelta(days=int(day)), user, "a") for user in days for day in days[user]]
    log = pd.DataFrame(rows, columns=["date", "user_id", "item_id"])
    return log if prices is None else log.assign(price=log["user_id"].map(prices).fillna(10))


def simulated(users, days, truth=BgNbd(2, 40, 1, 9)):  # noqa: B008
    rng, visits = np.random.default_rng(0), {}
    for user in range(users):
        gaps = rng.exponential(
            1 / rng.gamma(truth.r, 1 / truth.alpha), rng.geometric(rng.beta(truth.a, truth.b))
        )
        times = rng.uniform(0, days) + np.append(0, gaps).cumsum()
        visits[f"u{user}"] = np.unique(times[times < days].astype(int))
    return visits


def test_bg_nbd_finds_the_rates_behind_a_simulated_shop():
    days = list(simulated(3000, 500).values())
    user = np.repeat(np.arange(len(days), dtype=np.int32), list(map(len, days)))
    ones = np.ones(len(user))
    lines = {"user": user, "day": np.concatenate(days), "units": ones, "price": ones}
    fitted = BgNbd().fitted(Visits.of(lines, 499))
    assert fitted.r / fitted.alpha == pytest.approx(2 / 40, rel=0.1)
    assert fitted.a / (fitted.a + fitted.b) == pytest.approx(1 / 10, rel=0.2)


def test_chances_are_calibrated_and_totals_right():
    log, last = log_from(simulated(4000, 520), {}), START + pd.Timedelta(days=429)
    said = api.customers(log[log["date"] <= last])
    assert said.attrs["method"] == "BG/NBD, corrected by XGBoost"
    later = log[(log["date"] > last) & log["user_id"].isin(said["user_id"])]
    ordered = said["user_id"].isin(later[later["date"] <= last + pd.Timedelta(days=30)]["user_id"])
    fifths = said.assign(ordered=ordered).groupby(pd.qcut(said["order_probability"], 5))
    np.testing.assert_allclose(
        fifths["order_probability"].mean(), fifths["ordered"].mean(), atol=0.05
    )
    assert said["expected_orders"].sum() == pytest.approx(len(later), rel=0.1)
    assert said["expected_spend"].sum() == pytest.approx(10 * len(later), rel=0.1)


@pytest.mark.parametrize("regulars", [20, 400])
def test_segments_statuses_and_dates(regulars):
    days = {f"r{n}": range(n % 14, 300, 14) for n in range(regulars)} | {
        "due": range(8, 300, 14),  # last on day 288
        "just in": range(4, 300, 14),
        "slipping": range(0, 250, 7),
        "gone": (0, 10, 20),
        "newcomer": (299,),
    }
    run = in_memory(log_from(days, {"slipping": 50}))
    said = with_ids(run, "customers").to_pandas().set_index("user_id")
    assert said.loc[list(days)[-5:], "customer_segment"].tolist() == [
        "loyal",
        "loyal",
        "at risk",
        "lost",
        "new",
    ]
    assert said.loc[["due", "just in", "gone", "newcomer"], "status"].tolist() == [
        "due",
        "not due",
        "lapsed",
        "one order",
    ]
    wait = said["next_order_day"] - run.facts.last_day
    assert wait[["due", "just in"]].tolist() == pytest.approx([3, 13], abs=1)
    assert np.isnan(wait["gone"])
    assert said.loc["slipping", ["visits", "spend", "usual_gap_days"]].tolist() == [36, 1800, 7]


@settings(max_examples=15)
@given(
    st.dictionaries(st.sampled_from("abcd"), st.sets(st.integers(0, 60), min_size=1), min_size=1)
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_any_small_shop_gets_the_stated_simple_method(days):
    said = api.customers(log_from(days))
    assert (said.attrs["method"], "too young or too small" in said.attrs["note"]) == (
        "BG/NBD",
        True,
    )
    assert said["orders_so_far"].tolist() == [len(days[user]) for user in sorted(days)]
    assert said["order_probability"].between(0, 1).all()
    assert said["expected_orders"].between(0, 90).all()
    assert (said["order_probability"] <= said["expected_orders"] + 0.001).all()
    assert said[["expected_spend", "spend_so_far"]].isna().all(axis=None)


def test_the_files_and_explain(finished):
    said, statuses = finished.export("customers.csv"), finished.export("next_orders.csv")
    assert ",".join(list(said)[:4]) == "user_id,order_probability,expected_orders,expected_spend"
    assert ",".join(statuses) == "user_id,last_order_date,usual_gap_days,status"
    assert len(said) == len(statuses) == 120 and set(said["expected_spend"]) == {""}
    chance = float(said.set_index("user_id")["order_probability"]["user007"])
    assert f"within 30 days: {chance:.0%}" in finished.invoke("explain", "user007").output


def test_auc_by_hand():
    shares = _auc(np.array([0.9, 0.5, 0.5, 0.1, 0.3]), np.array([1, 1, 0, 0, 0], bool))
    assert np.nanmean(shares) == pytest.approx((3 + 2.5) / 6)


def test_a_subscribers_orders_follow_their_rhythm():
    log = log_from({f"u{n:02d}": range(n, 300, 30) for n in range(30)})
    said = api.customers(log, chance_days=7, value_days=7).set_index("user_id")
    assert said.loc[["u02", "u25"], "expected_orders"].tolist() == pytest.approx([1, 0], abs=0.2)
    assert (said["order_probability"] <= said["expected_orders"] + 0.001).all()


def test_the_eve_of_a_yearly_season():
    rng, days = np.random.default_rng(0), {}
    for user in range(1000):
        days[f"u{user}"] = [year + rng.integers(50) for year in (0, 364, 728) if rng.random() < 0.8]
    days |= {f"passer{day}": [day] for day in range(0, 1092)}
    regulars = api.customers(log_from(days)).query("user_id.str.startswith('u')")
    assert 800 / 2 < regulars["expected_orders"].sum() < 800 * 2
    assert (regulars["segment"] == "lost").mean() < 0.05


def test_a_daily_buyer_who_stops_is_at_risk_and_missing_prices_are_named():
    log = log_from({f"u{n}": range(400) for n in range(20)} | {"quiet": range(390)}, {})
    said = api.customers(log.assign(price=log["price"].where(log.index % 4 > 0)))
    assert said.query("segment == 'at risk'")["user_id"].tolist() == ["quiet"]
    assert "25% of purchases without a price" in said.attrs["note"]

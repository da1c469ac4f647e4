import pandas as pd
import pytest

from recsys_assets_tests.shops import instacart_files, log_of

HM = ("t_dat", "customer_id", "article_id")


def test_hm_lists_take_kaggles_shape_and_baskets_the_long_one(shop):
    anna, ben = "a" * 64, "b" * 64
    shop.put(
        {
            "transactions_train.csv": log_of(*[("2020-09-01", anna, "0108775015")] * 2, columns=HM),
            "transactions_new.csv": log_of(("2020-09-02", anna, "0200000001"), columns=HM),
            "sample_submission.csv": f"customer_id,prediction\n{ben},0\n",
            "customers.csv": f"customer_id,age\n{anna},31.0\n{'c' * 64},\n",
            "articles.csv": "article_id,product_code,prod_name\n0108775015,108775,Top\n",
        }
    )
    output = shop.run()
    assert shop.export("trending.csv").to_dict("list") == {
        "customer_id": [anna, ben],
        "prediction": ["0108775015 0200000001"] * 2,
    }
    assert list(shop.export("baskets.csv")) == ["user_id", "item_id", "item_name", "probability"]
    assert shop.asset("users")["age"][0] == 31
    assert shop.asset("items").loc[0, ["item_name", "family"]].tolist() == ["Top", "108775"]
    assert "catalogue articles.csv does not match" in output


def test_instacart_gets_baskets_for_its_test_orders(shop, log):
    files = instacart_files(log)
    output = shop.put(files).run(preset="fast")
    assert "lack of dates: trending, recommend, discover" in output
    baskets, orders = shop.export("baskets.csv"), files["orders.csv"]
    assert list(baskets) == ["order_id", "products"]
    assert baskets["order_id"].tolist() == [
        str(n) for n in orders.query("eval_set == 'test'")["order_id"]
    ]
    assert set(baskets["products"].str.split().explode()) - {"None"} <= set(log["item_id"])
    assert shop.asset("items").loc[0, ["item_name", "category"]].tolist() == [
        '6" Organic i00',
        "missing",
    ]
    expected = shop.export("demand.csv")["expected_units"].astype(float).sum()
    assert expected == pytest.approx(
        shop.asset("reorder_predictions")["probability"].sum(), abs=0.1
    )
    assert "needs dates" in shop.refusal("trending")
    shop.run("evaluate", preset="fast", backtests=1)
    assert b"Next baskets" in shop.exported()["report.html"]


def test_a_missing_instacart_file_or_column_is_named(shop, log):
    files = instacart_files(log)
    aisles = files.pop("aisles.csv")
    assert "lacks aisles.csv" in shop.put(files).refusal()
    shop.put({"aisles.csv": aisles, "orders.csv": files["orders.csv"].drop(columns="order_dow")})
    assert "orders.csv has no column order_dow" in shop.refusal()


def test_check_shows_how_raw_is_read_and_builds_nothing(shop):
    shop.put({"log.csv": "Order Date,Customer,SKU,Qty\n2024-01-02,u,a,1\n2024-01-03,u,a,0\n"})
    output = shop.invoke("check").output
    for words in (
        "user: Customer",
        "date: Order Date",
        "2024-01-02",
        "1 row(s), quantity of 0",
        "recommend",
    ):
        assert words in output
    assert not shop.folder.assets.exists()


def test_cron_can_be_told_to_fail_on_old_data_and_on_warnings(rerun, log):
    before = rerun.exported()
    assert "max_age_days is 30" in rerun.refusal(max_age_days=30)
    last_week = log["date"] > "2024-05-12"
    rerun.put({"sales.csv": pd.concat([log[~last_week], log[last_week][::10]])})
    assert "Volume fell" in rerun.refusal("trending", fail_on_warnings="true")
    assert rerun.exported() == before
    rerun.run("trending")
    assert "Volume fell" in rerun.manifest()["trending.csv"]["warnings"][0]


def test_a_row_dated_tomorrow_counts_once_tomorrow_has_come(shop, monkeypatch):
    shop.put({"log.csv": log_of(("2024-03-09", "u", "a"), ("2024-03-10", "u", "b"))})
    for today, purchases in ((19791, 1), (19792, 2)):
        monkeypatch.setattr(
            "recsys_assets.ingest.sheets.dates.to_day", lambda _, today=today: today
        )
        assert f"Read: {purchases} purchases" in shop.run("trending")

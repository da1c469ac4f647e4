"""The faults that real exports have, each taken through `recsys run`."""

from datetime import date, timedelta
from functools import wraps

import numpy as np
import pandas as pd
import pytest

from recsys_assets import api
from recsys_assets.goals import GOALS
from recsys_assets.ingest import reading
from recsys_assets_tests.shops import grocery_log, log_of

SHOPIFY = (
    "Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem price,"
    "Lineitem sku,Cancelled at,Notes\n"
)
RETAIL = "InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country\n"
DAY = "2024-03-09"


def shopify(order, email, status, item, when=f"{DAY} 10:00:00 -0500", sku=None, note=""):
    sku = item if sku is None else sku
    return f'{order},{email},{status},{when},1,Nice {item},9.5,{sku},,"{note}"\n'


@pytest.fixture
def parsed(monkeypatch):
    names, parse_file = [], reading.parse_file

    @wraps(parse_file)
    def spy(file, *others):
        names.append(file.name)
        return parse_file(file, *others)

    monkeypatch.setattr(reading, "parse_file", spy)
    return names


def test_ids_that_look_like_numbers_or_missing_values_stay_as_written(shop):
    ids = ["0108775015", "108775015", "NA", "None", "null"]
    shop.put({"log.csv": log_of(*((DAY, "u", item) for item in ids))}).run("trending")
    assert sorted(shop.lists()["u"]) == ids


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_guests_count_toward_sales_but_get_no_list(shop, form):
    log = log_of((DAY, 17850.0, "a"), (DAY, np.nan, "b"), (DAY, np.nan, "b"))
    getattr(log, f"to_{form}")(shop.folder.raw / f"log.{form}", index=False)
    shop.run("trending")
    assert shop.lists() == {"17850": ["a", "b"]}
    assert shop.asset("trending_items")["item_id"].tolist() == ["b", "a"]


def test_two_line_notes_in_a_file_of_several_blocks(shop):
    note = "Leave it at the door,\n" + "thanks " * 60
    rows = [
        shopify(f"#{n}", f"u{n % 50}@x.org", "paid", f"A{n % 7}", note=note) for n in range(11_000)
    ]
    shop.put({"orders_export.csv": SHOPIFY + "".join(rows)})
    assert (shop.folder.raw / "orders_export.csv").stat().st_size > 5e6
    assert "11,000 purchases" in shop.run("trending")


def test_shopify_status_covers_its_order_and_no_more(shop):
    rows = [
        shopify("#1", "a@x.org", "refunded", "A"),
        shopify("#1", "a@x.org", "", "B"),
        shopify("#2", "a@x.org", "paid", "C"),
        shopify("#2", "a@x.org", "", "D"),
        shopify("#3", "", "pending", "E"),
    ]
    output = shop.put({"orders.csv": SHOPIFY + "".join(rows)}).run("trending")
    assert shop.purchases() == [("a@x.org", "C"), ("a@x.org", "D"), ("guest", "E")]
    assert "2 row(s), refunded" in output


def test_woocommerce_export(shop):
    text = (
        "Order Number,Order Status,Order Date,Email (Billing),Customer User ID,SKU,Item Name,"
        "Quantity (- Refund),Item Cost\n"
        f"7,Completed,{DAY} 23:30,a@x.org,0,A,Apple,2,1.5\n7,Completed,{DAY} 23:30,a@x.org,0,,,,\n"
        f"8,Failed,{DAY} 23:31,b@x.org,0,B,Bean,1,2\n"
        f"9,Processing,{DAY} 23:32,c@x.org,0,C,Corn,1,2\n"
    )
    shop.put({"orders.csv": text}).run("trending")
    assert shop.purchases() == [("a@x.org", "A"), ("c@x.org", "C")]
    shop.put({"orders.csv": "order_number,customer_email,order_date,line_item_1\n1,a,b,c\n"})
    assert "one row per item" in shop.refusal()


def test_zero_quantities_returns_weights_and_fees(shop):
    rows = [
        "1,ZERO,Café,0,12/13/2010 8:26,1,17850.0,UK",
        "2,BULK,Box,5000,12/13/2010 8:26,1,17850.0,UK",
        "C3,BULK,Box,-5000,12/14/2010 8:26,1,17850.0,UK",
        "4,BULK,Box,2,12/14/2010 9:00,1,12000.0,UK",
        "5,BANANA,Crème,0.35,12/14/2010 9:26,1,17850.0,UK",
        "5,POST,Postage,1,12/14/2010 9:26,1,17850.0,UK",
        "5,WRAP,Gift wrap,1,12/14/2010 9:26,1,17850.0,UK",
    ]
    shop.put({"retail.csv": (RETAIL + "\n".join(rows)).encode("latin-1")})
    output = shop.run("trending", ignore_items="gift wrap")
    rows = shop.asset("purchases")
    assert rows[["user_id", "item_name"]].to_numpy().tolist() == [
        ["12000", "Box"],
        ["17850", "Crème"],
    ]
    assert rows["units"].tolist() == pytest.approx([2, 0.35])
    for reason in ("quantity of 0", "return", "cancelled by a return"):
        assert f"1 row(s), {reason}" in output
    assert "2 row(s), fee" in output


def test_an_item_in_most_orders_is_pointed_out(shop):
    rows = [(DAY, f"u{n}", item) for n in range(30) for item in ("DELIVERY", f"i{n}")]
    assert "'DELIVERY' is in 100%" in shop.put({"log.csv": log_of(*rows)}).run("trending")


def test_an_item_known_by_name_needs_several_buyers_to_be_shown_to_others(shop):
    rows = [shopify(f"#{n}", f"u{n}@x.org", "paid", "Mug", sku="") for n in range(3)]
    rows.append(shopify("#0", "u0@x.org", "", "Engraving for A. Person", sku=""))
    shop.put({"orders.csv": SHOPIFY + "".join(rows)}).run("trending", "recommend")
    for name in ("trending.csv", "recommendations.csv"):
        assert [len(items) for items in shop.lists(name).values()] == [2, 1, 1]
    assert (
        b"Person" not in shop.exported()["related_items.csv"] + shop.exported()["default_list.csv"]
    )


def test_one_user_and_one_item_however_they_are_spelled(shop):
    rows = [
        shopify("#1", "Anna@Example.com", "paid", "M1"),
        shopify("#2", "anna@example.com", "paid", "M1", sku=""),
        shopify("#3", "+447700900123", "paid", "M1", sku=""),
    ]
    shop.put({"orders.csv": SHOPIFY + "".join(rows)}).run("trending")
    assert shop.lists() == {"+447700900123": ["M1"], "anna@example.com": ["M1"]}


def test_barcodes_rounded_by_a_spreadsheet_are_refused(shop):
    message = shop.put({"log.csv": f"date,user_id,Barcode\n{DAY},u,5.01235E+12\n"}).refusal()
    assert "line 2, column 'Barcode'" in message


def test_the_order_of_day_and_month_comes_from_the_data_or_the_setting(shop):
    shop.put({"log.csv": log_of(("01/02/2024", "u", "a"), ("13/02/2024", "u", "b"))}).run(
        "trending"
    )
    assert shop.asset("purchases")["date"].tolist() == [date(2024, 2, 1), date(2024, 2, 13)]
    shop.put({"log.csv": log_of(("01/02/2024", "u", "a"), ("01/12/2024", "u", "b"))})
    assert "date_order" in shop.refusal()
    assert "2024-01-02 to 2024-01-12" in shop.run("trending", date_order="mdy")


def test_days_are_the_shops_own(shop):
    times = ("2024-03-09 23:30:00 -0500", "2024-03-10 23:30:00 -0400")
    shop.put({"log.csv": log_of(*((time, "u", "a") for time in times))})
    assert "2024-03-09 to 2024-03-10" in shop.run("trending")
    shop.put({"log.csv": log_of(("2024-03-10T04:30:00Z", "u", "a"))})
    assert "2024-03-09 to 2024-03-09" in shop.run("trending", timezone="America/New_York")


@pytest.mark.parametrize("stray", [date.today() + timedelta(2), date(2025, 3, 9)])
def test_a_misdated_row_is_named_and_never_the_last_week(shop, stray):
    rows = [(f"2024-03-0{day}", "u", "a") for day in range(1, 10)]
    output = shop.put({"log.csv": log_of(*rows, (stray, "u", "b"))}).run("trending")
    assert f"log.csv, line 11 ({stray})" in output
    assert shop.manifest()["trending.csv"]["last_day"] == DAY


def test_the_later_of_two_overlapping_exports_wins_each_order(shop):
    def export(days, refunded=()):
        status = {day: "refunded" if day in refunded else "paid" for day in days}
        rows = [shopify(f"#{d}", "a@x.org", status[d], f"A{d}", f"2024-03-0{d}") for d in days]
        return SHOPIFY + "".join(rows)

    later = export([3, 4, 5, 6, 7], refunded=[4])
    shop.put({"a.csv": later, "a copy.csv": later, "z.csv": export([1, 2, 3, 4, 5])}).run(
        "trending"
    )
    assert [item for _, item in shop.purchases()] == ["A1", "A2", "A3", "A5", "A6", "A7"]


def test_superseded_nightly_dumps_are_not_loaded_again(new_shop, parsed):
    log = grocery_log(users=30, days=100)
    days = sorted(set(log["date"]))[-91:]
    shop = new_shop({f"dump {day}.csv": log[log["date"] <= day] for day in days[:-1]})
    shop.run("trending")
    assert len(list(shop.folder.cache.glob("*.arrow"))) == 1
    parsed.clear()
    shop.put({"newest.csv": log}).run("trending")
    assert parsed == ["newest.csv"]
    alone = new_shop({"log.csv": log})
    alone.run("trending")
    assert shop.exported() == alone.exported()


def test_parts_and_separate_stores_add_up(shop):
    files = {
        "part-0.csv": [
            shopify("#1000", "a@x.org", "refunded", "X"),
            shopify("#1001", "a@x.org", "paid", "A"),
        ],
        "part-1.csv": [shopify("#1001", "a@x.org", "", "B"), shopify("#1000", "a@x.org", "", "Y")],
        "other store.csv": [shopify("#1001", "b@x.org", "paid", "A")],
    }
    shop.put({name: SHOPIFY + "".join(rows) for name, rows in files.items()}).run("trending")
    assert shop.purchases() == [("a@x.org", "A"), ("a@x.org", "B"), ("b@x.org", "A")]


def test_a_cut_between_two_units_of_one_item_loses_neither(shop):
    first, second = [(DAY, "u", "a"), (DAY, "u", "b")], [(DAY, "u", "b")]
    shop.put({"part-0.csv": log_of(*first), "part-1.csv": log_of(*second)}).run("trending")
    assert [item for _, item in shop.purchases()] == ["a", "b", "b"]


def test_only_new_or_corrected_files_are_parsed_and_the_result_is_as_from_scratch(
    new_shop, log, parsed
):
    months = {f"{month}.csv": rows for month, rows in log.groupby(log["date"].str[:7])}
    shop = new_shop(months)
    shop.run("trending")
    del months["2024-01.csv"]
    (shop.folder.raw / "2024-01.csv").unlink()
    months["2024-04.csv"] = months["2024-04.csv"].replace({"item_id": {"i01": "a"}})
    parsed.clear()
    shop.put(months).run("trending")
    assert parsed == ["2024-04.csv"]
    fresh = new_shop(months)
    fresh.run("trending")
    assert shop.exported() == fresh.exported()


def test_history_overwritten_by_a_short_export_stops_the_run(rerun, log):
    before = rerun.exported()
    assert "allow_shrink=true" in rerun.put({"sales.csv": log[-150:]}).refusal("trending")
    assert rerun.exported() == before
    assert "150 purchases" in rerun.run("trending", allow_shrink="true")


def test_an_excluded_user_is_in_no_file_outside_raw(rerun):
    users = rerun.asset("users")["user_id"]
    user = pd.read_parquet(rerun.folder.assets / "users" / "01.parquet")["user_id"][0]
    assert rerun.holders(user) == {"assets", "cache", "exports"}
    rerun.put({"excluded_users.csv": f"user_id\n{user}\n"}).run("trending")
    assert rerun.holders(user) == set()
    assert set(rerun.export("baskets.csv")["user_id"]) == set(users) - {user}
    assert rerun.manifest()["recommendations.csv"]["rows"] == 12 * (len(users) - 1)


def test_small_catalogues_give_short_lists_without_filler(shop):
    rows = [(DAY, f"u{n}", f"i{n:02d}") for n in range(13)]
    shop.put({"log.csv": log_of(*rows[:5])}).run("trending", "recommend")
    for name in ("trending.csv", "recommendations.csv"):
        assert all(sorted(items) == [r[2] for r in rows[:5]] for items in shop.lists(name).values())
    shop.put({"log.csv": log_of(*rows, rows[0]), "unavailable.csv": "item_id\ni00\n"})
    shop.run("trending", "recommend")
    for name in ("trending.csv", "recommendations.csv"):
        assert all(sorted(items) == [r[2] for r in rows[1:]] for items in shop.lists(name).values())


THIN = {
    "nobody reorders": lambda log: log.drop_duplicates(["user_id", "item_id"]).assign(price=0),
    "two weeks": lambda log: log[log["date"] < "2024-01-15"],
    "one user": lambda log: log[log["user_id"] == "user001"],
    "one row": lambda log: log[:1],
    "guests only": lambda log: log.assign(user_id=""),
}


@pytest.mark.parametrize("case", THIN)
def test_thin_data_gets_a_stated_simple_method(shop, log, case):
    shop.put({"log.csv": THIN[case](log)})
    output = shop.run("trending", "recommend", "reorder", "demand", "evaluate", backtests=1)
    assert ("Baskets use" if case == "nobody reorders" else "Lists use") in output
    assert shop.export("demand.csv")["expected_units"].astype(float).between(0, 1000).all()


def test_where_nobody_reorders_every_basket_is_none(log):
    assert api.reorder(THIN["nobody reorders"](log), preset="fast")["item_id"].isna().all()


def test_purchases_after_as_of_change_nothing(rerun, finished, log):
    late = grocery_log(users=200, days=14, items=90, seed=1)[:1000]
    late = late.assign(date=late["date"].str.replace("-01-", "-06-"), item_name="Renamed")
    rerun.put({"sales.csv": pd.concat([log, late])}).run(*GOALS, as_of=log["date"].max())
    assert rerun.exported() == finished.exported()
    assert rerun.asset("user_item_features").equals(finished.asset("user_item_features"))


@pytest.mark.parametrize(
    ("files", "settings", "words"),
    [
        ({"sales.csv": None}, {}, ["no purchase file", "raw"]),
        ({"more.csv": ""}, {}, ["more.csv is empty"]),
        ({"more.csv": f"date,user_id\n{DAY},u\n"}, {}, ["more.csv", "item_id", "columns.item"]),
        (
            {"more.csv": f"date,user_id,item_id\n{DAY},u,a\n2024-03"},
            {},
            ["more.csv, line 3", "cut off"],
        ),
        ({"more.csv": "date,user_id,item_id\nsoon,u,a\n"}, {}, ["more.csv, line 2", "'soon'"]),
        ({"more.csv": f"date,user,item,qty\n{DAY},u,a,many\n"}, {}, ["line 2", "'qty'"]),
        ({"more.parquet": "not parquet"}, {}, ["more.parquet cannot be read"]),
        ({"more.xlsx": "not excel"}, {}, ["more.xlsx cannot be read"]),
        ({"more.csv.gz": "not gzip"}, {}, ["more.csv.gz cannot be read"]),
        ({}, {"topk": 3}, ["'topk'", "top_k"]),
        ({}, {"top_k": 0}, ["top_k", "greater"]),
        ({}, {"encoding": "hex"}, ["encoding", "cp1251"]),
        ({}, {"decay_a": "1e300"}, ["decay_a", "less"]),
        ({}, {"shards": 3}, ["recsys.toml"]),
        ({}, {"columns.user": "Buyer"}, ["sales.csv", "'Buyer'"]),
    ],
)
def test_bad_input_gets_a_message_and_leaves_the_results(rerun, files, settings, words):
    before = rerun.exported()
    if files == {"sales.csv": None}:
        (rerun.folder.raw / "sales.csv").unlink()
    else:
        rerun.put(files)
    message = rerun.refusal("trending", **settings)
    assert all(word in message for word in words), message
    assert rerun.exported() == before

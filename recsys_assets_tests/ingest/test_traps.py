"""Ordinary files that would give a wrong result without a word."""

import pytest

from recsys_assets.errors import InputError
from recsys_assets_tests.ingest.test_cases import DAY, SHOPIFY, shopify
from recsys_assets_tests.ingest.test_variations import purchases
from recsys_assets_tests.shops import Shop, in_memory, log_of

ANNA = "anna@x.org"
CUSTOMERS = f"Customer ID,First Name,Email\n7001,Anna,{ANNA}\n"


def exports(**files):
    return {f"{name}.csv": SHOPIFY + "".join(rows) for name, rows in files.items()}


def test_customer_lists_are_matched_by_the_logs_kind_of_id(tmp_path):
    files = exports(
        orders=[shopify("#1", ANNA, "paid", "A"), shopify("#2", "b@x.org", "paid", "A")]
    )
    shop = Shop(tmp_path).put(files | {"customers_export.csv": CUSTOMERS})
    assert shop.in_memory().table("users").read()["user_id"].to_pylist() == [ANNA, "b@x.org"]
    shop.put({"excluded_users.csv": CUSTOMERS})
    assert shop.in_memory().table("users").read()["user_id"].to_pylist() == ["b@x.org"]
    with pytest.raises(InputError, match="must not be ignored"):
        shop.put({"excluded_users.json": "[]"}).in_memory()


def test_a_quotation_mark_left_open_in_the_last_column(tmp_path):
    text = f'date,user,item,note\n{DAY},u,a,\n{DAY},u,b,"fragile\n{DAY},u,c,\n'
    with pytest.raises(InputError, match="line 3: a quotation mark is never closed"):
        purchases(tmp_path, {"log.csv": text})


def test_an_order_without_skus_cut_in_two(tmp_path):
    one, two = (shopify("#3", ANNA, "paid", item, sku="") for item in "CD")
    assert purchases(tmp_path, exports(part0=[one], part1=[two]))["item_id"] == ["Nice C", "Nice D"]


@pytest.mark.parametrize("changed", [{}, {"sku": ""}, {"when": f"{DAY} 15:00:00 +0000"}])
def test_an_order_in_two_exports_counts_once(tmp_path, changed):
    later = [shopify("#1", ANNA, "paid", "A"), shopify("#2", ANNA, "paid", "B")]
    files = exports(a=[shopify("#1", ANNA, "paid", "A", **changed)], b=later)
    assert purchases(tmp_path, files)["item_id"] == ["A", "B"]


def test_a_second_download_is_the_later_one(tmp_path):
    def rows(status):
        return [shopify("#1", ANNA, status, "A"), shopify("#2", ANNA, "paid", "B")]

    files = exports(**{"orders": rows("paid"), "orders (1)": rows("refunded")})
    assert purchases(tmp_path, files)["item_id"] == ["B"]


@pytest.mark.parametrize("original", ["completed", "refunded"])
def test_a_credit_line_cancels_its_own_purchase_whatever_the_status(tmp_path, original):
    rows = [(1, 2, "completed"), (2, 5, original), (3, -5, "refunded")]
    text = "".join(f"2024-01-0{day},u,a,{units},{status}\n" for day, units, status in rows)
    assert purchases(tmp_path, {"log.csv": "date,user,item,qty,status\n" + text})["units"] == [2]


def test_placeholders_for_guests_are_nobody(tmp_path):
    log = log_of(*((DAY, user, "a") for user in ("None", "n/a", "Guest", "-", "17850.0")))
    assert purchases(tmp_path, {"log.csv": log})["user_id"] == [None] * 4 + ["17850"]


def test_a_linked_folder_is_read(tmp_path):
    (nightly := tmp_path / "nightly").mkdir()
    log_of((DAY, "u", "b")).to_csv(nightly / "new.csv", index=False)
    (Shop(tmp_path).folder.raw / "link").symlink_to(nightly)
    assert purchases(tmp_path, {})["item_id"] == ["b"]


def test_a_broken_line_with_windows_accents_is_named(tmp_path):
    text = f"date,user,item\n{DAY},u,café\n{DAY},é".encode("cp1252")
    with pytest.raises(InputError, match="line 3"):
        purchases(tmp_path, {"log.csv": text})


def test_one_row_from_1970_leaves_the_model_in_place(log):
    run = in_memory(log.assign(date=["1970-01-01", *log["date"][1:]]), preset="fast")
    assert run.table("reorder_models").read()["method"].to_pylist() == ["fast ensemble"]


def test_unavailable_items_by_name_or_without_their_zeros(shop):
    rows = [(DAY, "u", *item) for item in (("0028", "Mug"), ("7", "Tea"), ("8", "Pot"))]
    shop.put({"log.csv": log_of(*rows, columns=("date", "user", "sku", "item_name"))}).run(
        "trending", "demand"
    )
    output = shop.put({"unavailable.csv": "item_id\n28\nTea\n"}).run("trending")
    assert shop.lists() == {"u": ["8"]}
    assert "are out of date" in output and "`recsys run demand`" in output

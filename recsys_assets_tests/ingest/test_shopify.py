"""Shopify's two exports side by side, and rules written by name."""

import io

import pandas as pd
import pytest

from recsys_assets import api

NAMES = {
    "K1": "Kenya AA - 250g",
    "K2": "Kenya AA - 1kg",
    "P1": "Pumpkin - 250g",
    "P2": "Pumpkin - 1kg",
    "M": "Mug",
    "R": "Shipping Protection by Route - $0.98",
}
ORDERS = "Name,Email,Created at,Lineitem name,Lineitem sku\n" + "".join(
    f"#1,a@example.com,2024-03-09,{name},{sku}\n" for sku, name in NAMES.items()
)
PRODUCTS = """Handle,Title,{},Variant SKU,Image Src,Status
kenya,Kenya AA,,Coffee,K1,kenya.png,active
kenya,,,,K2,,
kenya,,,,,second.png,
pumpkin,Pumpkin,,Seasonal,P1,,archived
pumpkin,,,,P2,,
mug,Mug,,,M,,active
"""


@pytest.mark.parametrize("columns", ["Product Category,Type", "Type,Product Category"])
def test_the_products_export_describes_every_variant(shop, columns):
    shop.put({"orders_export.csv": ORDERS, "products_export_1.csv": PRODUCTS.format(columns)})
    shop.run("trending")
    items = shop.asset("items").fillna("").set_index("item_id")
    assert items["item_name"].to_dict() == {sku: NAMES[sku] for sku in NAMES if sku != "R"}
    assert items["category"].tolist() == ["Coffee", "Coffee", "", "Seasonal", "Seasonal"]
    assert items.loc["K2", "family"] == "kenya"
    assert shop.lists() == {"a@example.com": ["K1", "K2", "M"]}


def test_the_wide_export_gives_each_variant_its_products_image(shop):
    shop.put({"orders_export.csv": ORDERS, "products.csv": PRODUCTS.format("Vendor,Type")})
    shop.run("recommend", wide_columns="Image Src")
    (row,) = shop.export("recommendations_wide.csv").to_dict("records")
    images = {row[f"item_id_{n}"]: row[f"Image Src_{n}"] for n in (1, 2, 3)}
    assert images == {"K1": "kenya.png", "K2": "kenya.png", "M": ""}


def test_rules_match_names_and_say_what_they_miss(shop):
    shop.put({"orders.csv": ORDERS, "unavailable.csv": "item_id\nkenya aa\nMUG\nX9\n"})
    settings = {"ignore_items": "Gift wrap", "max_per_category": 1}
    for output in (shop.invoke("check", **settings).output, shop.run("trending", **settings)):
        assert "bars 3 item(s). 1 of its entries match nothing sold, such as 'X9'" in output
        assert "ignore_items has 'Gift wrap'" in output
        assert "max_per_category has no effect" in output
    assert shop.lists() == {"a@example.com": ["P1", "P2"]}


def test_only_what_is_withdrawn_everywhere_is_barred_and_the_api_agrees(shop):
    more = "#2,a@example.com,2024-03-09,{}\n"
    orders = ORDERS + more.format("Old tea - small,") + more.format("Camcorder Protection Case,C")
    products = (
        PRODUCTS.format("Vendor,Product Type") + "copy,Copy,,,M,,draft\nold,Old tea,,,,,archived\n"
    )
    output = shop.put({"orders.csv": orders, "products.csv": products}).run("trending")
    assert "3 item(s) are withdrawn" in output
    assert shop.lists() == {"a@example.com": ["C", "K1", "K2", "M"]}
    assert "Coffee" in set(shop.asset("items")["category"])
    log, items = (pd.read_csv(io.StringIO(text)) for text in (orders, products))
    assert api.trending(log, items=items)["item_id"].tolist() == ["C", "K1", "K2", "M"]


def test_a_variant_does_not_take_another_variants_cell(shop):
    products = PRODUCTS.format("Vendor,Variant Barcode")
    shop.put({"orders.csv": ORDERS, "products.csv": products})
    shop.run("recommend", wide_columns="Variant Barcode")
    values = shop.asset("item_details").set_index("item_id")["value"]
    assert values.dropna().to_dict() == {"K1": "Coffee", "P1": "Seasonal"}


def test_a_row_matches_by_any_of_its_columns(shop):
    shop.put({"orders.csv": ORDERS, "unavailable.csv": "sku,barcode\nM,4006381333931\n"})
    assert "unavailable.csv bars 1 item(s).\n" in shop.invoke("check").output

"""The goal `stock` from raw/, with the stock where shops have it."""

import pytest

from recsys_assets_tests.ingest.reading import table
from recsys_assets_tests.methods.stock.test_orders import DAYS, sales

ORDERS = table(
    "Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem sku",
    *(
        f"#{n},u{n % 5}@x.org,paid,{day.date()},2,{line}"
        for n, day in enumerate(DAYS)
        for line in ("Tea - S,011", "Mug,", "Card,C")
    ),
)
EXPORTS = {
    "products_export_1.csv": table(
        "Handle,Title,Vendor,Option1 Value,Variant SKU,Variant Inventory "
        "Tracker,Variant Inventory Qty,Cost per item",
        "tea,Tea,Acme,S,'011,shopify,30,2.5",
        "mug,Mug,Acme,Default Title,,shopify,500,",
        "card,Card,Acme,Default Title,C,,0,",
    ),
    "inventory_export_1.csv": table(
        "Handle,Title,Option1 Value,SKU,COO,Location,Incoming (not editable),Available "
        "(not editable),On hand (current)",
        "tea,Tea,S,011,,Shop,0,10,12",
        "tea,Tea,S,011,,Depot,0,20,20",
        "mug,Mug,Default Title,,,Shop,0,500,500",
        "card,Card,Default Title,C,,Shop,not stocked,not stocked,not stocked",
    ),
    "inventory_export_2.csv": table(
        "Handle,Title,Option1 Value,SKU,HS Code,COO,Shop,Depot",
        "tea,Tea,S,011,,,10,20",
        "mug,Mug,Default Title,,,,500,not stocked",
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_shopifys_stock(shop, name):
    output = shop.put({"orders_export.csv": ORDERS, name: EXPORTS[name]}).run("stock")
    rows = shop.export("purchase_order.csv").set_index("item_id")
    assert rows["on_hand"].to_dict() == {"011": "30", "C": "", "Mug": "500"}
    assert rows["status"].tolist() == ["order", "no stock row", "overstock"]
    assert "left empty: 'C'" in output
    assert "left empty: 'C'" in shop.manifest()["purchase_order.csv"]["notes"][0]


def test_the_goal_comes_with_its_file_and_a_new_count_reads_no_log(shop):
    shop.put({"sales.csv": sales(a=10)})
    assert "lack of a stock file: stock" in shop.run("demand", "stock")
    assert "needs a stock file" in shop.refusal("stock")
    assert "Not possible without a stock file: stock" in shop.invoke("check").output
    shop.put({"Stock (1).csv": "Count of May\n\nSKU;On hand\nA;150,0\n;\nTotal;150\n"}).run()
    assert shop.export("purchase_order.csv")[["item_id", "on_hand"]].to_numpy().tolist() == [
        ["a", "150"]
    ]
    assert "demand, stock, evaluate" in shop.invoke("check").output
    built = shop.put({"Stock (2).csv": "item_id,on_hand\na,500\n"}).built("stock")
    assert built == {"supply", "demand", "order_plan", "purchase_order_export"}
    assert shop.export("purchase_order.csv")["order_units"].tolist() == ["0"]


def test_purchases_under_the_name_of_stock_are_not_passed_over(shop):
    files = {"sales.csv": sales(a=1), "stock.csv": sales(b=1).assign(user_id="u")}
    assert "no count of stock" in shop.put(files).refusal("trending")

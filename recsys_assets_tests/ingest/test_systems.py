"""Each shop system's export, with made-up rows."""

import pytest

from recsys_assets.privacy import mask, mask_user
from recsys_assets_tests.ingest.reading import read, table

DAY = "2024-03-09"
SHOPIFY = "Name,Email,Financial Status,Created at,Lineitem name,Lineitem sku,Phone"


def shopify_orders(*lines):
    return table(SHOPIFY, *(f"#1,a@x.org,paid,{DAY},{line}," for line in lines))


def test_shopify_buyers_with_only_a_phone():
    rows = [
        f"#1,a@x.org,paid,{DAY},Tea,T,+15550100001",
        f"#2,,pending,{DAY},Mug,M,+15550100001",
        f"#3,,paid,{DAY},Jam,J,+15550100002",
        f"#3,,,{DAY},Tea,T,",
        f"#4,,paid,{DAY},Pot,P,1.55501E+10",
    ]
    found = read({"orders.csv": table(SHOPIFY, *rows)})
    phone = "+15550100002"
    assert found.pairs == [
        (phone, "J"),
        (phone, "T"),
        ("a@x.org", "M"),
        ("a@x.org", "T"),
        ("guest", "P"),
    ]
    assert (mask(f"to {phone}."), mask_user("07700900123")) == ("to +15***.", "07***")
    assert mask("10:00:00 +0500, 4006381333931") == "10:00:00 +0500, 4006381333931"


@pytest.mark.parametrize(
    "header",
    [
        "Handle,Title,Type,Published,Status,Option1 Value,Variant SKU",
        "URL handle,Title,Type,Published on online store,Status,Option1 value,SKU",
    ],
)
@pytest.mark.parametrize("in_orders", [True, False])
@pytest.mark.parametrize("in_products", [True, False])
def test_shopify_products_with_and_without_skus(header, in_orders, in_products):
    products = {
        "Tea - S": "tea,Tea,Drinks,true,active,S",
        "Jam - S": "jam,Jam,Food,true,archived,S",
        "Jam - L": "jam,,,,,L",
        "Mug - XL": "mug,Mug - XL,Ware,true,unlisted,Default Title",
        "Pot": "pot,Pot,Ware,FALSE,active,Default Title",
    }
    found = read(
        {
            "orders.csv": shopify_orders(
                *(f"{name},{f'0{n}' * in_orders}" for n, name in enumerate(products))
            ),
            "products_export (2).csv": table(
                header,
                *(f"{row}," + f"'0{n}" * in_products for n, row in enumerate(products.values())),
            ),
        }
    )
    items = found.items.set_index(found.items["item_name"])
    assert items["category"].to_dict() == dict(
        zip(products, ["Drinks", "Food", "Food", "Ware", "Ware"], strict=True)
    )
    assert set(found.items["item_name"].drop(found.withdrawn)) == {"Tea - S"}


def test_shopifys_newer_products_file_wins():
    def products(first, second):
        return table("Handle,Title,Variant SKU,Status", f"tea,Tea,T,{first}", f"mug,Mug,M,{second}")

    files = {
        "orders.csv": shopify_orders("Tea,T", "Mug,M"),
        "products_export_1 (9).csv": products("active", "draft"),
        "products_export_1 (10).csv": products("archived", "active"),
    }
    assert read(files).withdrawn == ["T"]


def test_woocommerce_advanced_order_export():
    header = (
        "Order Number,Order Status,Order Date,Email (Billing),Item #,Item Name,Quantity (- Refund)"
    )
    statuses = ["Completed", "On hold", "Pending payment", "Failed"]
    rows = (f"{n},{status},{DAY} 10:00,u{n}@x.org,1,Tea,2" for n, status in enumerate(statuses))
    assert read({"orders.csv": table(header, *rows)}).rows == [
        (DAY, f"u{n}@x.org", "Tea", 2) for n in (0, 1)
    ]


def test_woocommerce_webtoffee():
    header = (
        "order_id,order_date,status,customer_id,customer_email,billing_email,item_product_id,"
        "item_name,item_sku,item_quantity,item_total,item_refunded_qty"
    )
    rows = [
        f"1,{DAY},completed,0,,a@x.org,12,Tea,T,4,10,1",
        f"2,{DAY},pending,5,b@x.org,b@x.org,12,Tea,T,1,3,",
    ]
    found = read({"order_export.csv": table(header, *rows)})
    assert found.rows == [(DAY, "a@x.org", "T", 3)]
    assert found.lines["price"].tolist() == [2.5]


def test_magento():
    header = (
        "item_id,increment_id,parent_item_id,status,created_at,customer_id,product_type,"
        "sku,name,qty_ordered"
    )
    rows = [
        f"1,001,NULL,complete,{DAY},7,configurable,TEE-S,Tee,2.0000",
        f"2,001,1,complete,{DAY},7,simple,TEE-S,Tee small,2.0000",
        f"3,002,NULL,closed,{DAY},8,simple,MUG,Mug,1.0000",
    ]
    found = read({"items.csv": table(header, *rows)})
    assert found.rows == [(DAY, "7", "TEE-S", 2)]
    assert not found.facts.has_categories


def test_square():
    header = (
        "Date,Time,Category,Item,Qty,Price Point Name,SKU,Gross Sales,Transaction ID,"
        "Event Type,Customer ID"
    )
    rows = [
        f"{DAY},10:00:00,None,Latte,3.0,Large,,$12.00,T1,Payment,C1",
        f"{DAY},10:00:00,None,Scone,1.0,Regular,,$3.00,T1,Payment,C1",
        f"{DAY},10:05:00,None,Custom Amount,1.0,,,$9.00,T2,Payment,",
        f"{DAY},11:00:00,None,Latte,-1.0,Large,,-$4.00,T3,Refund,C1",
    ]
    found = read({"items-2024-01-01-2025-01-01.csv": table(header, *rows)})
    assert found.rows == [(DAY, "C1", "Latte - Large", 2), (DAY, "C1", "Scone", 1)]
    assert found.lines["price"].tolist() == [4, 3]


def test_etsy():
    header = "Sale Date,Item Name,Buyer,Quantity,Transaction ID,Listing ID,Order ID,SKU"
    rows = ["03/04/24,Moon,anna,1,1,111,7,", "03/05/24,Moon 3&quot;,anna,1,2,111,8,"]
    rows += ["03/05/24,Sun,ben,1,3,112,9,", "03/06/24,Sun,ben,1,4,112,10,SUN"]
    orders = table(
        "Sale Date,Order ID,Buyer User ID,Number of Items,Buyer,SKU", "03/04/24,7,anna,1,anna,X"
    )
    found = read(
        {"EtsySoldOrderItems2024.csv": table(header, *rows), "EtsySoldOrders2024.csv": orders}
    )
    assert found.pairs == [("anna", "111")] * 2 + [("ben", "SUN")] * 2
    assert (found.rows[0][0], found.items.loc["111", "item_name"]) == ("2024-03-04", 'Moon 3"')


def test_amazon():
    header = (
        "amazon-order-id,purchase-date,order-status,product-name,sku,asin,item-status,"
        "quantity,item-price"
    )
    rows = [
        f"1-1,{DAY}T10:00:00+00:00,Shipped,Tea,T,B01,Shipped,2,9.00",
        f"1-1,{DAY}T10:00:00+00:00,Shipped,Mug,M,B02,Cancelled,1,5.00",
        f"1-2,{DAY}T11:00:00+00:00,Pending,Mug,M,B02,Unshipped,1,5.00",
    ]
    found = read({"report.txt": table(header, *rows).replace(",", "\t")})
    assert found.rows == [(DAY, "guest", "T", 2)]
    assert found.lines["price"].tolist() == [4.5]


@pytest.mark.parametrize(
    ("lines", "kept"),
    [
        (["85123A,Lantern", "POST,POSTAGE", "M,Manual", "D,"], ["85123A"]),
        (["85123A,", "22423,", "DOT,", "S,"], ["22423", "85123A"]),
        (["T1,Tea", "X1,Tip", "X2,Shipping Protection", "X3,Custom Amount"], ["T1"]),
        (["S,Small", "M,Medium", "POST,Fence post"], ["M", "POST", "S"]),
    ],
)
def test_known_fees_stay_fees_under_other_column_names(lines, kept):
    text = table("date,user_id,item_id,item_name", *(f"{DAY},u,{line}" for line in lines))
    assert read({"log.csv": text}).items.index.tolist() == kept

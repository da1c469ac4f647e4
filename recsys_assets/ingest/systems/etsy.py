"""Etsy's downloads of sold order items, and of sold orders."""

import html

import pyarrow as pa

from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.systems.system import Layout, System


def _unescape_names(sheet: Sheet) -> None:
    names = map(html.unescape, sheet.values["name"].to_pylist())
    sheet.values["name"] = pa.array(names, pa.string())


ORDER_ITEMS = Layout(
    "purchases",
    "sale_date item_name listing_id",
    {
        "user": "buyer",
        "item": "sku",
        "listing": "listing_id",  # few sellers give SKUs, and titles are often edited
        "order": "order_id",  # Transaction ID is a line's
    },
    _unescape_names,
)
# Its SKU lists all of an order's items in one cell.
ORDERS = Layout("orders", "sale_date number_of_items buyer_user_id", {"user": "buyer"})
LISTINGS = Layout("ignore", "title currency_code tags")  # which has no listing ids
SYSTEM = System("Etsy", (ORDER_ITEMS, ORDERS, LISTINGS), date_order="mdy")  # in every country

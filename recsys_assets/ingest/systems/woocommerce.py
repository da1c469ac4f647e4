"""WooCommerce, through the plugins Advanced Order Export and WebToffee's Order Export."""

from recsys_assets.compute.arrow import replace_matches
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.systems.system import Layout, Status, System


def _without_zero_ids(sheet: Sheet) -> None:
    """WordPress writes 0 for a guest, and for a product that was deleted."""
    for slot in (*sheet.slots("user"), *sheet.slots("item")):
        sheet.values[slot] = replace_matches(sheet.values[slot], "^0$", "")


WIDE = Layout(
    "purchases",
    "line_item_1|product_item_1_name|item_name_no_1",
    refusal="has one row per order, with cells such as line_item_1 and line_item_2. "
    "Export it again with one row per item.",
)
ADVANCED_ORDER_EXPORT = Layout(
    "purchases",
    "order_(number|id) email_billing|quantity_refund|customer_user_id",
    {
        "user": "email_billing customer_user_email customer_user_id phone_billing",
        "item": "sku product_id",  # Item # and Item ID number the order's lines
        "returned": "",  # the usual quantity is already less refunds
    },
    _without_zero_ids,
)
WEBTOFFEE = Layout(
    "purchases",
    "order_id item_product_id item_quantity",
    {
        "user": "customer_id billing_email billing_phone",
        "item": "item_sku item_product_id",
        "status": "status",
        "total": "item_total",
    },
    _without_zero_ids,
)
SYSTEM = System(
    "WooCommerce",
    (WIDE, ADVANCED_ORDER_EXPORT, WEBTOFFEE),
    # WooCommerce's own reports count an order on hold, and none that is pending.
    {Status.NO_SALE: "pending, new, auto draft", Status.SALE: "on hold, ready for pickup"},
    names={"quantity": "quantity_refund"},
)

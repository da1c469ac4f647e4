"""Amazon Seller Central's order reports."""

from recsys_assets.ingest.systems.system import Layout, Status, System

COLUMNS = {
    "user": "buyer_email",  # only in the report of orders that the seller ships
    "item": "sku",  # order-item-id is a line's
    "listing": "asin",
    "order": "amazon_order_id order_id",
    "price": "",
    "total": "item_price",  # of all the line's units
    # One line of a shipped order may be cancelled.
    "status": "order_status status item_status courier_status",
}
SYSTEM = System(
    "Amazon",
    (
        Layout("purchases", "amazon_order_id purchase_date", COLUMNS),
        Layout("purchases", "order_item_id quantity_purchased", COLUMNS),
        Layout("purchases", "asin ship_service_level", COLUMNS),
    ),
    {
        Status.SALE: "invoice unconfirmed, pending waiting for pick up, shipped picked up, "
        "shipped out for delivery, shipped delivered to buyer",
        Status.NO_SALE: "pending, pending availability",
        Status.VOID: "unfulfillable, shipped returning to seller, shipped rejected by buyer, "
        "shipped lost in transit, shipped damaged",
    },
)

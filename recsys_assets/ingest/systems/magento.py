"""Magento's table sales_order_item, alone or joined with sales_order."""

from recsys_assets.ingest.systems.system import Layout, Status, System

ORDER_ITEMS = Layout(
    "purchases",
    "sku qty_ordered increment_id|parent_item_id|qty_invoiced",
    {
        "item": "sku product_id",  # item_id numbers the order's lines
        "name": "name product_name item_name",
        "category": r"category(_name)?\d?",  # product_type says only "simple" or "bundle"
        "order": "increment_id order_id",
        "status": "status|order_status|state",
        # A configurable product or a bundle has a row, and then one for each of its parts.
        "component": "parent_item_id",
    },
)
ORDERS = Layout(
    "orders",
    "entity_id increment_id",
    {"order": "entity_id increment_id", "status": "status|state"},
)
SYSTEM = System(
    "Magento",
    (ORDER_ITEMS, ORDERS),
    {
        Status.SALE: "cod, exchange, paypal canceled reversal",
        Status.NO_SALE: "new, pending, pending paypal, payment review, holded, on hold",
        Status.VOID: "closed, refund, paypal reversed",  # an order closes with a credit memo
    },
    names={"order": "increment_id"},
)

"""Square's item details, which it names items-2024-01-01-2025-01-01.csv."""

import pyarrow.compute as pc

from recsys_assets.compute.arrow import joined, replace_matches
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.systems.system import Layout, System


def _prepare(sheet: Sheet) -> None:
    """Few sellers give SKUs, so a variation is known by its item's name and its own."""
    name, variation = sheet.text("name"), sheet.text("variation")
    is_only_one = sheet.per_row("variation", sheet.flags("variation", ["", "Regular"]))
    sheet.put("name", pc.if_else(is_only_one, name, joined([name, variation], " - ")))
    if "category" in sheet:
        sheet.values["category"] = replace_matches(sheet.values["category"], "^None$", "")


ITEM_DETAILS = Layout(
    "purchases",
    "item qty price_point_name",
    {
        "user": "customer_id",
        "item": "sku",
        "name": "item",
        "variation": "price_point_name",
        "order": "transaction_id",
        "store": "location",
        "status": "event_type",
        "total": "gross_sales",
    },
    _prepare,
)
# An amount typed on the keypad, and money put on a card.
SYSTEM = System("Square", (ITEM_DETAILS,), fee_names="^(custom amount|egift card)( - .*)?$")

"""Shopify's exports of orders, inventory and products, the last under both generations of
headers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import replace_matches
from recsys_assets.ingest.sheets.sheet import Sheet, plain
from recsys_assets.ingest.systems.system import Layout, Status, System

# How the names start of columns that each variant has for itself.
OF_THE_VARIANT = (
    "variant", "option", "sku", "barcode", "price", "compareat", "costperitem", "unitprice",
    "inventory", "weight",
)  # fmt: skip
OPTIONS = ("first option", "second option", "third option")
OPTION_COLUMNS = {slot: f"option{number}_value" for number, slot in enumerate(OPTIONS, 1)}
NO_OPTIONS = "Default Title"
WITHDRAWN = ("archived", "draft", "unlisted")


def _without_apostrophes(sheet: Sheet) -> None:
    """Shopify puts one before digits, so that a spreadsheet keeps them as text."""
    for slot in (*sheet.slots("item"), *sheet.slots("user")):
        sheet.values[slot] = replace_matches(sheet.values[slot], "^'", "")


def _prepare_products(products: Sheet) -> None:
    _without_apostrophes(products)
    _complete_variants(products)
    # A shop may have filled in either of Type and Product Category.
    if "category" in products and "department" in products and not products.distinct("category"):
        moved = products.recast({"category": None, "department": "category"})
        products.columns, products.values, products.codes = moved.columns, moved.values, moved.codes
    if "name" in products:
        products.put("full name", _names_as_ordered(products))
    if "on_hand" in products and "tracker" in products:  # what is not tracked shows as 0
        is_tracked = ~products.per_row("tracker", products.blanks("tracker"))
        products.put("on_hand", pc.if_else(is_tracked, products.text("on_hand"), ""))
    withdrawn = np.zeros(products.rows, bool)
    for slot, words in (("state", WITHDRAWN), ("published", ("false", "0", "no"))):
        if slot in products:
            withdrawn |= products.per_row(slot, products.flags(slot, words))
    products.put("withdrawn", pa.array(np.where(withdrawn, "yes", ""), pa.string()))


def _prepare_inventory(inventory: Sheet) -> None:
    _without_apostrophes(inventory)
    if "name" in inventory:
        inventory.put("full name", _names_as_ordered(inventory))


def _complete_variants(products: Sheet) -> None:
    """What holds for a whole product stands only on the row of its first variant."""
    handles = np.unique(
        list(map(str.casefold, products.values["family"].to_pylist())), return_inverse=True
    )[1]
    _, first, product = np.unique(
        products.per_row("family", handles), return_index=True, return_inverse=True
    )
    for slot, column in products.columns.items():
        if not plain(column).startswith(OF_THE_VARIANT):
            codes, blank = products.codes[slot], products.per_row(slot, products.blanks(slot))
            products.codes[slot] = np.where(blank, codes[first[product]], codes)


def _names_as_ordered(products: Sheet) -> pa.Array:
    """An order names a variant "Title - Blue / 1kg". Without SKUs, nothing else joins the two."""
    options = [products.text(slot).to_pylist() for slot in OPTIONS if slot in products]
    names = []
    for title, *values in zip(products.text("name").to_pylist(), *options, strict=True):
        variant = " / ".join(value for value in values if value not in ("", NO_OPTIONS))
        names.append(f"{title} - {variant}" if variant else title)
    return pc.cast(pa.array(names), pa.string())


ORDERS = Layout(
    "purchases",
    "name lineitem_(name|sku)",
    {
        "user": "email phone",
        "item": "lineitem_sku",
        "order": "name",
        "date": "created_at",
        "store": "location",
        "status": "financial_status",
        "cancelled": "cancell?ed_at",  # a cancelled order may still show as paid
    },
    _without_apostrophes,
)
PRODUCTS = Layout(
    "items",
    "(url_)?handle (variant_)?sku|variant_price|published(_on_online_store)?|option1_value",
    {
        "item": "variant_sku sku",
        "name": "title",
        "category": "type product_type category",
        "department": "department product_category",
        "family": "handle url_handle",
        "state": "status",
        "published": "published published_on_online_store",
        "on_hand": "variant_inventory_qty inventory_quantity",  # only where there is one location
        "tracker": "(variant_)?inventory_tracker",
        **OPTION_COLUMNS,
    },
    _prepare_products,
)
INVENTORY = Layout(
    "stock",
    "handle sku hs_code|coo|location",
    {
        "item": "sku",
        "name": "title",
        "family": "handle",
        "store": "location",
        # What is on hand includes units that are sold and not yet sent.
        "on_hand": "available.* on_hand(_current)?",
        "on_order": "incoming.*",
        **OPTION_COLUMNS,
    },
    _prepare_inventory,
    stores_after="coo",
)
SYSTEM = System(
    "Shopify",
    (
        ORDERS,
        INVENTORY,
        PRODUCTS,
        Layout("ignore", "order name kind gateway"),  # its payments
    ),
    # Cash on delivery and bank transfers stay pending, often for good.
    {Status.SALE: "pending, unpaid, due", Status.VOID: "voided, expired"},
    names={
        "item": "lineitem_sku",
        "name": "lineitem_name",
        "quantity": "lineitem_quantity",
        "price": "lineitem_price",
    },
    # Tips, and the insurance that apps add, come as line items.
    fee_names=r"^tip$|^custom sale$"
    r"|\b(shipping|package|order|delivery) (protection|insurance)( by .*| plan| plus| ?[^\w ].*)?$",
)

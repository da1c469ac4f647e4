"""Which column plays which role, by its usual names or by the `columns` setting."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from recsys_assets.errors import InputError

MOST_COLUMNS_SHOWN = 60
# Names are compared as `plain` leaves them. Earlier roles and earlier names win.
USER = """user_id customer_id household_id client_id member_id buyer_id shopper_id account_id
    cust_id customer_no customer_number email email_billing billing_email customer_email
    email_address customer_user_id user customer household client buyer"""
ITEM = """item_id article_id sku product_id stock_code variant_sku product_sku item_sku item_code
    item_no item_number product_code barcode ean upc gtin asin isbn item product article"""
ITEM_ATTRIBUTES = {
    "name": """item_name product_name prod_name article_name product_title product item
        item_description product_description description""",
    "category": """category item_category product_category category_name product_type_name
        product_type aisle""",
    "department": "department section_name department_name",
    "family": "family product_code parent_sku parent_id",
}


@dataclass(frozen=True)
class FileKind:
    label: str
    names: Mapping[str, str]
    required: Sequence[str]  # "item|name": either will do
    key: str = ""  # the role that differs from row to row, so that coding it would gain nothing

    def preferring(self, role: str, column: str) -> "FileKind":
        return replace(self, names={**self.names, role: f"{plain(column)} {self.names[role]}"})


LOG = FileKind(
    "purchases",
    {
        "user": USER,
        "item": ITEM,
        "date": """date t_dat order_date invoice_date purchase_date transaction_date sale_date
            created_at ordered_at purchased_at transaction_timestamp timestamp datetime
            date_created day time""",
        "time": "time order_time purchase_time transaction_time",
        "order": """order_id order_number order_no invoice_no invoice invoice_id invoice_number
            basket_id receipt_id order""",
        "quantity": "quantity_refund quantity qty units quantity_ordered item_quantity",
        "price": "price unit_price item_price item_cost product_price",
        "status": "status order_status financial_status payment_status",
        "cancelled": "cancelled_at canceled_at",
        **ITEM_ATTRIBUTES,
    },
    ("user", "item|name", "date"),
)
SHOPIFY_NAMES = {
    "user": "email",
    "item": "lineitem_sku",
    "name": "lineitem_name",
    "date": "created_at",
    "order": "name",
    "quantity": "lineitem_quantity",
    "price": "lineitem_price",
    "status": "financial_status",
    "cancelled": "cancelled_at",
}
ITEMS = FileKind(
    "item attributes",
    {"item": f"{ITEM} id", **ITEM_ATTRIBUTES, "name": f"name title {ITEM_ATTRIBUTES['name']}"},
    ("item",),
)
SHOPIFY_PRODUCT_NAMES = {
    "item": "variant_sku",
    "name": "title",
    "category": "type product_type category",
    "department": "department product_category",
    "family": "handle",
    "status": "status",
}
USERS = FileKind(
    "user attributes",
    {"user": f"{USER} id", "age": "age", "segment": "segment group tier gender country"},
    ("user",),
    key="user",
)
WANTED_USERS = FileKind("users to list", {"user": USER}, ("user",), key="user")
EXCLUDED_USERS = FileKind("excluded users", {"user": f"{USER} id"}, ("user",))
UNAVAILABLE = FileKind("unavailable items", {"item": f"{ITEM} id"}, ("item",))

# Online Retail's stock codes for postage, carriage, manual entries, fees and adjustments.
RETAIL_FEES = ("POST", "DOT", "C2", "M", "D", "S", "B", "BANK CHARGES", "AMAZONFEE", "CRUK")
EXPORT_FEES = {"UCI Online Retail": (*RETAIL_FEES, "ADJUST", "ADJUST2")}
SHOPIFY, SHOPIFY_PRODUCTS = "Shopify", "Shopify products"
EXPORT_MARKS = {
    SHOPIFY: {"lineitemname", "name"},
    SHOPIFY_PRODUCTS: {"handle", "variantsku"},
    "UCI Online Retail": {"stockcode", "invoicedate"},
    "WooCommerce": {"emailbilling", "ordernumber"},
}
EXPORT_NAMES: dict[tuple[str, str], Mapping[str, str]] = {
    (LOG.label, SHOPIFY): SHOPIFY_NAMES,
    (ITEMS.label, SHOPIFY_PRODUCTS): {
        role: f"{name} {ITEMS.names.get(role, '')}" for role, name in SHOPIFY_PRODUCT_NAMES.items()
    },
}


@lru_cache(1024)
def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def export_of(header: Sequence[str]) -> str:
    names = set(map(plain, header))
    return next((export for export, marks in EXPORT_MARKS.items() if marks <= names), "")


def match(header: Sequence[str], kind: FileKind, chosen: Mapping[str, str]) -> dict[str, int]:
    """The index of each role's column. Columns that the user chose go first."""
    usual = EXPORT_NAMES.get((kind.label, export_of(header)), kind.names)
    wishes = [(role, plain(name)) for role, name in chosen.items() if role in kind.names]
    wishes += [(role, plain(name)) for role, names in usual.items() for name in names.split()]
    names = [plain(cell) for cell in header]
    found: dict[str, int] = {}
    for role, name in wishes:
        if role not in found and name in names and names.index(name) not in found.values():
            found[role] = names.index(name)
    return found


def lacking(found: Mapping[str, int], kind: FileKind) -> list[str]:
    options = [need.split("|") for need in kind.required]
    return [roles[0] for roles in options if not found.keys() & roles]


def find_header(
    file: str, rows: Sequence[Sequence[str]], kind: FileKind, chosen: Mapping[str, str]
) -> tuple[int, dict[str, int]]:
    """The header is the row that names the most roles, so titles above it do no harm."""
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{file} is empty. Export it again or remove it.")
    matches = [match(row, kind, chosen) for row in rows]
    at = max(range(len(rows)), key=lambda n: (len(matches[n]), any(rows[n])))
    found, names = matches[at], [plain(cell) for cell in rows[at]]
    if "lineitem1" in names:
        raise InputError(
            f"{file} has one row per order, with cells line_item_1, line_item_2 and so on. "
            "Export it again with one row per item."
        )
    if missing := lacking(found, kind):
        raise InputError(_missing_column(file, missing[0], kind, rows[at] if found else ()))
    for role, index in found.items():
        if names.count(names[index]) > 1:
            raise InputError(f"{file} has two columns called '{rows[at][index]}'. Rename one.")
        if kind is LOG and role in chosen and names[index] != plain(chosen[role]):
            raise InputError(f"{file} has no column '{chosen[role]}', which columns.{role} names.")
    return at, found


def _missing_column(file: str, role: str, kind: FileKind, header: Sequence[str]) -> str:
    usual = kind.names[role].split()
    shown = [*header[:MOST_COLUMNS_SHOWN], *["..."] * (len(header) > MOST_COLUMNS_SHOWN)]
    seen = f" Its columns are: {', '.join(shown)}." if header else ""
    if not usual[1:]:
        return f"{file} has no column {usual[0]}.{seen}"
    fix = f' Name the right one in recsys.toml: columns.{role} = "...".'
    return f"{file} has no {role} column, such as {' or '.join(usual[:4])}.{seen}{fix}"

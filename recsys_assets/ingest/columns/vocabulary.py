"""The usual names of each role's column.

They are regular expressions, parted by spaces, the likeliest first. Each matches a whole name as
`plain` leaves it, so the underscores are only for the reader.
"""

import re
from functools import cache

from recsys_assets.ingest.sheets.sheet import plain
from recsys_assets.ingest.systems import SYSTEMS

ID = "(id|no|nr|num|number|code|key|ref|uuid|guid)"
PERSON = "(user|customer|cust|household|client|member|buyer|shopper|visitor|loyalty_(card)?)"
SALE = "(order|invoice|purchase|transaction|trans|txn|sales?|bill|receipt|event|order_purchase)"
WHEN = "(date|dt|date_time|timestamp|time|ts|day)(utc|gmt|local)?"
QUANTITY = "(quantity|qty|qnty|qte|qté)"
TAKEN_BACK = "(refund(ed)?|return(ed)?|cancell?ed)"

EMAIL = f"email email_billing billing_email ({PERSON}|contact|order)?_e?mail(_address)?"
PHONE = f"({PERSON}|billing|contact)?_(phone|mobile|telephone)_({ID})?"
STAFF_OR_CUSTOMER = f"user_({ID}|name)?"  # a till's user is its cashier
ONE_PERSON = (
    f"(user|customer|cust|client|member|buyer|shopper|loyalty_(card)?)_(unique_)?{ID} {EMAIL}"
)
PERSONS_NAME = f"{PERSON}_(full)?_name"
USER = f"""user_id customer_id household_id client_id member_id buyer_id shopper_id account_id
    cust_id customer_no customer_number {PERSON}_{ID} id_{PERSON} {PERSON}_unique_id {EMAIL}
    customer_user_id {PERSON}_user_name user_name customer household client buyer user
    {PERSONS_NAME} {PHONE}"""
BARE_ITEM = "item product article"  # may hold ids or names
LINE_OR_ITEM = f"item_{ID}?"  # in many systems, these number an order's lines
SKU = "sku (variant|product|item|seller)_sku sku_(id|code)"
ITEM = f"""item_id article_id sku product_id stock_code {SKU} item_code item_no item_number
    product_code barcode ean upc gtin asin isbn (item|product|prod|article|variant)_{ID}
    id_(item|product|article) plu {BARE_ITEM}"""
ITEM_ATTRIBUTES = {
    "name": """item_name product_name article_name product_title item_title product item
        item_description product_description description product_detail""",
    "category": """category item_category product_category (product_|item_)?category_name
        product_type aisle product_line""",
    "department": "department department_name",
    "family": "family product_code parent_sku parent_id",
}
TRANSACTION = f"(transaction|trans|txn|ticket|sale)_{ID}?"  # an order's id, or only a line's
ORDER = f"""order_id order_number order_no invoice_no invoice invoice_id invoice_number basket_id
    receipt_id order (sales_)?(order|invoice|basket|receipt|bill)_{ID} id_order receipt
    {TRANSACTION}"""
RETURN_DATE = "(return|refund)(ed)?_(date|at|on)"
DATE = f"""date order_date invoice_date purchase_date transaction_date sale_date created_at
    ordered_at purchased_at transaction_timestamp timestamp datetime date_created
    {SALE}_(created_|placed_)?({WHEN}|at|on) date_(of_)?{SALE}d? date_(placed|sold|ordered|added)
    (created|creation|placed|sold|ordered|purchased)_(at|on|{WHEN})? {WHEN} ds
    week_(start|end|of)(ing)?(_date)?
    {RETURN_DATE}"""
CREATED = "created.* creation.* date_(created|added)"  # in a catalogue, when the item was entered

# A status of the buyer or the product says nothing about the row.
NOT_OF_THE_SALE = """marital|member|custom|user|client|account|stock|product|tax|employ|loyal|vip
    |subscri|marketing|consent|inventory|review|card|promo|newsletter|listing|sync|print|mail|sms
    |warrant|availab"""
OF_SOMETHING_ELSE = f".*({''.join(NOT_OF_THE_SALE.split())}).*"
STATUS = f"""(?!{OF_SOMETHING_ELSE}).*(status|statut|статус|状态|ステータス).*
    (order|payment)_state (estado|stato|etat|état)_(de|du|ord).*
    (event|behaviou?r|transaction|action|interaction|activity)_type"""
PERHAPS_EVENT = "event(_name)? action interaction activity behaviou?r outcome result"
PERHAPS_STATUS = f"{PERHAPS_EVENT} state estado stato [eé]tat ({SALE}|doc.*|line|entry)?_type"
# Quantities that are not the number of units sold.
OTHER_QUANTITY = """stock|invent|hand|avail|per(unit|pack|box|case)|min|max|back|left|remain|reorder
    |photo|refund|return|cancel|pack(age)?(qty|quantity)"""
COUNTED = "(units?|items|pieces|boxes|packs|cases|bottles|cartons)"
SAYS_QUANTITY = f"({QUANTITY}|menge|cantidad|quantit|quantidade)"
ANY_QUANTITY = f"""(?!.*({"".join(OTHER_QUANTITY.split())})).*{SAYS_QUANTITY}.*
    (total|net|gross)?_{COUNTED}_(sold|shipped|ordered|delivered) total_units boxes packs cases
    (product|unit|piece)_count unidades qtde? cant"""
PERHAPS_QUANTITY = "amount sales volume demand n num number"
WEIGHT = "(net_)?weight_(kg|g|lbs?)? kg kilos?"

LOG = {
    "user": USER,
    "item": ITEM,
    "listing": "",  # stands in for a blank item
    "date": DATE,
    "time": f"time {SALE}_time",
    "order": ORDER,
    "quantity": f"""quantity qty units {QUANTITY}_(ordered|sold|purchased|bought)?
        ({SALE}|ordered|item|line|product|sold|net)_({QUANTITY}|units) unit_sales
        (units|pieces|pcs|items)_(ordered|sold|purchased|bought) (no|num|number)_(of)?_(units|items)
        item_cnt.* item_count count pieces pcs sold anzahl stück(zahl)? aantal antal ilość adet
        количество колво 数量 수량""",
    "returned": f"(item_)?({QUANTITY}|units)_{TAKEN_BACK} (item_)?{TAKEN_BACK}_({QUANTITY}|units)",
    "price": """price unit_price item_price item_cost product_price price_(each|per_unit)
        selling_price""",
    "total": "",  # the price of all the line's units
    "status": STATUS,
    "cancelled": f"""(is|was)?_(cancell?ed|void(ed)?|deleted)_(at|on|date|flag)? date_cancell?ed
        cancel(lation)?_(date|flag) (is|was)?_{TAKEN_BACK}_(flag)? is_test {RETURN_DATE}""",
    "paid": "(is_)?(paid|purchased?|bought)",
    "store": f"(store|shop|branch|outlet)_{ID} location_id store branch outlet store_name",
    "component": "",  # filled in on the rows that are parts of another row
    **ITEM_ATTRIBUTES,
    "year": "(order_)?year",
    "month": "(order_)?month",
    "day": "",  # of the month; the role `date` finds it first
}
# On what terms an item is bought.
TERMS = {
    "lead_time_days": "lead_time_days lead_time(_in_days)? lead_days",
    "pack_size": "pack_size case_(size|pack) units_per_(pack|case) order_multiple",
    "min_order": "min(imum)?_order(_qty|_quantity|_units)? moq",
    "supplier": "supplier(_name)? vendor",
    "unit_cost": "unit_cost cost(_price|_per_(item|unit))? purchase_price",
}
ON_HAND = f"""on_hand ({QUANTITY}|units|stock)_on_hand on_hand_({QUANTITY}|units) in_stock
    (stock|inventory)(_level|_{QUANTITY})? available(_{QUANTITY})? {QUANTITY} units"""
ITEMS = {
    "item": f"{ITEM} id",
    **ITEM_ATTRIBUTES,
    "name": f"name title {ITEM_ATTRIBUTES['name']}",
    **TERMS,
}
USERS = {"user": f"{USER} id", "age": "age", "segment": "segment group tier gender country"}
# Too loose to go by, but good for a suggestion. These match any part of a name.
HINTS = {
    "user": "kund|k[aä]ufer|client|compr|achet|klant|cust|user|member|buyer|loyal|mail"
    "|^(account|uid|person(id)?|card(id|no|number))$|клиент|顧客|客户",
    "item": "arti[kcg]|art[ií]c|produ|prodott|sku|item|ware|товар|артикул|商品",
}


@cache
def with_systems_names(role: str, names: str) -> str:
    lent = (system.names.get(role, "") for system in SYSTEMS.values())
    return " ".join([*lent, names])


@cache
def _compiled(names: str) -> re.Pattern[str]:
    patterns = (each.replace("_", "") for each in names.split())
    return re.compile(
        "|".join(f"(?P<n{rank}>{each})" for rank, each in enumerate(patterns)) or "$."
    )


def rank(name: str, names: str) -> int | None:
    """The place among `names` of the first that the name matches."""
    found = plain(name) and _compiled(names).fullmatch(plain(name))
    return int(found.lastgroup[1:]) if found and found.lastgroup else None


def is_among(name: str, names: str) -> bool:
    return rank(name, names) is not None


def is_contact(name: str) -> bool:
    """An e-mail address or a phone number tells a person apart in any file."""
    return bool(re.search("mail|phone|mobile", plain(name)))

"""UCI's Online Retail, in both editions. Its columns have usual names."""

from recsys_assets.ingest.systems.system import Layout, System

FEE_CODES = {
    "POST": "Postage",
    "DOT": "Dotcom postage",
    "C2": "Carriage",
    "M": "Manual",
    "D": "Discount",
    "S": "Samples",
    "B": "Adjust bad debt",
    "BANK CHARGES": "Bank charges",
    "AMAZONFEE": "Amazon fee",
    "CRUK": "CRUK commission",
    "ADJUST": "",
    "ADJUST2": "",
    "TEST001": "This is a test product.",
    "TEST002": "This is a test product.",
}
SYSTEM = System(
    "UCI Online Retail",
    (Layout("purchases", "stock_code invoice_date"),),
    fee_names="^dotcomgiftshop gift voucher|^next day carriage$",
    fee_codes=FEE_CODES,
    item_ids=r"^\d{5}[a-z]{0,2}$",
)

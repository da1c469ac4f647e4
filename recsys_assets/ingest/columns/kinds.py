"""What a table holds, told from its columns and first rows. Its name only tips the balance."""

import re
from dataclasses import dataclass

from recsys_assets.ingest.columns import vocabulary
from recsys_assets.ingest.columns.heading import Found, Heading, Names
from recsys_assets.ingest.columns.statuses import usual_meaning
from recsys_assets.ingest.columns.vocabulary import is_among
from recsys_assets.ingest.systems.system import Status


@dataclass(frozen=True)
class Kind:
    label: str
    names: Names
    key: str = ""  # the role that differs from row to row, so that coding it would gain nothing


OF_A_LINE = ("item", "listing", "quantity", "returned", "price", *vocabulary.ITEM_ATTRIBUTES)
PURCHASES = Kind("purchases", vocabulary.LOG)
RETURNS = Kind("returns", vocabulary.LOG)
ORDERS = Kind(
    "orders",
    vocabulary.LOG | dict.fromkeys(OF_A_LINE, "") | {"order": f"{vocabulary.ORDER} id entity_id"},
)
ITEMS = Kind("item attributes", vocabulary.ITEMS)
USERS = Kind("user attributes", vocabulary.USERS, key="user")
WANTED_USERS = Kind("users to list", {"user": vocabulary.USER}, key="user")
UNUSED = Kind("not used", {})
BY_WORD = {
    "purchases": PURCHASES,
    "returns": RETURNS,
    "orders": ORDERS,
    "items": ITEMS,
    "users": USERS,
    "stock": UNUSED,  # under a name that does not say so
    "ignore": UNUSED,
}
# Words in a file's title.
OF_ITEMS = r"(^|_)(items?|products?|articles?|catalog(ue)?)(_|\d|$)"
OF_USERS = r"(^|_)(users?|customers?|clients?|members?)(_|\d|$)"
OF_ORDERS = r"order|invoice|sale|transaction|purchase|receipt"
OF_RETURNS = r"(^|_)(return(s|ed)?|refund(s|ed)?|credit_?(note|memo)s?)(_|\d|$)"
# Tables that have items and dates, and yet are no sales.
NOT_SALES = r"""(^|_)(reviews|ratings|wish_?lists?|views|clicks|carts?|checkouts|stock|inventory
    |forecasts?|payments|shipments|deliveries|cancellations|cancell?ed)(_|\d|$)"""
# The other tables that come with a shop's database.
BESIDE_SALES = r"""(^|_)(shippers|suppliers|sellers|employees|stores|categories|calendar|geolocation
    |regions|territories|category|types|brands)(_|\d|$)"""
NOT_ONLY = r"(^|_)(and|with|without|incl|including|excl|excluding|net|after|less|minus|no)_"


def kind_of(heading: Heading, titles: list[str]) -> Kind | None:
    """`titles` are the table's own, then its folders'. None if it fits no kind."""
    if layout := heading.recognised[1]:
        return BY_WORD[layout.holds]

    def is_called(words: str) -> bool:
        return any(re.search(words, title) for title in titles)

    if is_called("^sample_submission$"):  # a competition's list of the users to predict for
        return WANTED_USERS
    found = heading.find(PURCHASES.names)
    is_named_item = any(
        heading.grid.cells(at) or not heading.grid.sample for at in found.get("name", [])
    )
    has_item, has_date = "item" in found or is_named_item, bool(found.keys() & {"date", "day"})
    if is_called(OF_ITEMS) and _is_catalogue(heading, found):
        return ITEMS
    if is_called(OF_USERS) and _is_list_of_users(heading, found):
        return USERS
    if has_item and (has_date or "order" in found):
        is_named = is_called(OF_RETURNS) and not is_called(NOT_ONLY)
        return RETURNS if _holds_returns(heading, found, is_named) else PURCHASES
    has_key = "order" in found or (is_called(OF_ORDERS) and heading.named("id entity_id"))
    # Returns that name no item and no status cannot be told from partial ones.
    says = {"status", "cancelled"} | (set() if is_called(OF_RETURNS) else {"date", "day", "user"})
    if has_key and found.keys() & says:
        return ORDERS
    describes = "item" in found and heading.find(ITEMS.names).keys() - {"item"}
    if describes and not found.keys() & {"user", "quantity"} and _is_catalogue(heading, found):
        return ITEMS
    return None


def _is_list_of_users(heading: Heading, found: Found) -> bool:
    users = heading.find(USERS.names).get("user")
    if not users or "order" in found or found.keys() >= {"item", "date"}:
        return False
    if not found.keys() >= {"name", "date"}:
        return True
    return is_among(heading.grid.header[found["date"][0]], vocabulary.CREATED)


def _holds_returns(heading: Heading, found: Found, is_named: bool) -> bool:
    """Refunded orders with their status are orders, which another file may or may not have."""
    if any(
        is_among(heading.grid.header[at], vocabulary.RETURN_DATE)
        for at in found.get("date", [])[:1]
    ):
        return True
    words = {cell for at in found.get("status", []) for cell in heading.grid.cells(at)}
    return is_named and ("order" not in found or Status.VOID not in map(usual_meaning, words))


def _is_catalogue(heading: Heading, found: Found) -> bool:
    """It has a row for each item, and any date in it is not that of a sale."""
    header, columns = heading.grid.header, heading.find(ITEMS.names)
    keys = columns.get("item") or columns.get("name")
    if not keys or any(not is_among(header[at], "order") for at in found.get("order", [])):
        return False
    if "date" not in found:
        return True
    ids = heading.grid.cells(keys[0])
    was_entered = is_among(header[found["date"][0]], vocabulary.CREATED)
    return len(set(ids)) == len(ids) and (was_entered or not found.keys() & {"user", "quantity"})

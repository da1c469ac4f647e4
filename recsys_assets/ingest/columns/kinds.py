"""What a table holds, told from its columns and first rows. Its name only tips the balance."""

import re
from dataclasses import dataclass

from recsys_assets.ingest.columns import vocabulary
from recsys_assets.ingest.columns.heading import Found, Heading, Names
from recsys_assets.ingest.columns.vocabulary import is_among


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
    vocabulary.LOG | dict.fromkeys(OF_A_LINE, "") | {"order": f"{vocabulary.ORDER} id"},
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
    "ignore": UNUSED,
}
# Words in a file's title.
OF_ITEMS = r"(^|_)(items?|products?|articles?|catalog(ue)?)(_|\d|$)"
OF_USERS = r"(^|_)(users?|customers?|clients?|members?)(_|\d|$)"
OF_ORDERS = r"order|invoice|sale|transaction|purchase|receipt"
OF_RETURNS = r"^(\w+_)?(returns|refunds)(_export)?[_\d]*$"


def kind_of(heading: Heading, titles: list[str]) -> Kind | None:
    """`titles` are the table's own, then its folders'. None if it fits no kind."""
    if layout := heading.recognised[1]:
        return BY_WORD[layout.holds]

    def is_called(words: str) -> bool:
        return any(re.search(words, title) for title in titles)

    if is_called("^sample_submission$"):  # a competition's list of the users to predict for
        return WANTED_USERS
    found = heading.find(PURCHASES.names)
    has_item, has_date = bool(found.keys() & {"item", "name"}), bool(found.keys() & {"date", "day"})
    if is_called(OF_ITEMS) and _is_catalogue(heading, found):
        return ITEMS
    if has_item and (has_date or "order" in found):
        is_returns = is_called(OF_RETURNS) and not re.search(OF_ORDERS + r"\w*_and_", titles[0])
        return RETURNS if is_returns else PURCHASES
    if is_called(OF_USERS) and "order" not in found and "user" in heading.find(USERS.names):
        return USERS
    has_key = "order" in found or (is_called(OF_ORDERS) and heading.named("id"))
    # Returns that name no item and no status cannot be told from partial ones.
    says = {"status", "cancelled"} | (set() if is_called(OF_RETURNS) else {"date", "day", "user"})
    if has_key and found.keys() & says:
        return ORDERS
    describes = "item" in found and heading.find(ITEMS.names).keys() - {"item"}
    if describes and not found.keys() & {"user", "quantity"} and _is_catalogue(heading, found):
        return ITEMS
    return None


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

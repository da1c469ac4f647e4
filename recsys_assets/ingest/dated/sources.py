"""A dated log's sheets by what they hold, with one numbering of the ids in all of them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.texts import LONG_TEXT
from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import kinds, vocabulary
from recsys_assets.ingest.columns.confirm import confirm_roles, keyed
from recsys_assets.ingest.columns.heading import Names
from recsys_assets.ingest.files import names
from recsys_assets.ingest.parsing.parse import chosen_columns
from recsys_assets.ingest.rows import occurs
from recsys_assets.ingest.sheets.sheet import Sheet, plain, unite
from recsys_assets.privacy import quoted
from recsys_assets.settings import Settings

# The slots that share each numbering.
NUMBERINGS = {
    "user": ("user", "contact", "person"),
    **{
        role: (role,) for role in ("item", "listing", "order", "store", *vocabulary.ITEM_ATTRIBUTES)
    },
}


class Sources:
    def __init__(self, sheets: Sequence[Sheet], settings: Settings) -> None:
        by_use = defaultdict(list)
        for sheet in sorted(sheets, key=lambda sheet: names.in_order(sheet.name)):
            by_use[sheet.use].append(sheet)
        chosen, logs = (
            chosen_columns(settings),
            by_use[kinds.PURCHASES.label] + by_use[kinds.RETURNS.label],
        )
        _require_chosen(sheets, logs, chosen)
        self.logs = confirm_roles(logs, chosen)
        orders = [_keyed(sheet, "order", self.logs) for sheet in by_use[kinds.ORDERS.label]]
        self.orders = confirm_roles(orders, chosen)
        if len(systems := {sheet.system for sheet in self.logs}) == 1:
            for sheet in self.orders:  # its statuses mean what they do in its lines' system
                sheet.system = sheet.system or next(iter(systems))
        sales = self.logs + self.orders
        self.catalogue = [_keyed(sheet, "item", sales) for sheet in by_use[kinds.ITEMS.label]]
        self.profiles = [
            _with_person(_keyed(sheet, "user", sales)) for sheet in by_use[kinds.USERS.label]
        ]
        self.wanted = by_use[kinds.WANTED_USERS.label]  # users to list, buyers or not
        self.unused = by_use[kinds.UNUSED.label]
        _refuse_strangers(self.logs, sales)

        self.texts: dict[str, pa.Array] = {}
        # Where each sheet's own codes lie among those texts.
        self.places: dict[Sheet, dict[str, Array]] = defaultdict(dict)
        for role, slots in NUMBERINGS.items():
            owners = (*self.wanted, *self.profiles, *sales) if role == "user" else sales
            self._unite(
                role, [(sheet, slot) for sheet in owners for slot in slots if slot in sheet]
            )

    @property
    def sheets(self) -> list[Sheet]:
        return [
            *self.logs,
            *self.orders,
            *self.catalogue,
            *self.wanted,
            *self.profiles,
            *self.unused,
        ]

    def marks(self, role: str, sheets: Iterable[Sheet]) -> Array:
        """Which of the role's texts these sheets have."""
        places = [self.places[s][slot] for s in sheets for slot in NUMBERINGS[role] if slot in s]
        return occurs(np.concatenate([np.empty(0, np.int32), *places]), len(self.texts[role]))

    def _unite(self, role: str, columns: list[tuple[Sheet, str]]) -> None:
        self.texts[role] = pa.array([], LONG_TEXT)
        if columns:
            self.texts[role], found = unite([sheet.values[slot] for sheet, slot in columns])
            rank = _natural_rank(self.texts[role]) if role == "order" else None
            for (sheet, slot), place in zip(columns, found, strict=True):
                self.places[sheet][slot] = place if rank is None else rank[place]


def _natural_rank(ids: pa.Array) -> Array:
    """Ranks sorted ids so that order 9 comes before order 10. A last entry keeps -1 at -1."""
    rank = np.full(len(ids) + 1, -1, np.int32)
    rank[np.argsort(pc.binary_length(ids).to_numpy(), kind="stable")] = np.arange(len(ids))
    return rank


def _keyed(sheet: Sheet, role: str, logs: Sequence[Sheet]) -> Sheet:
    """A list of customers may have both numbers and addresses. Take what the log goes by."""
    having = [log for log in logs if role in log]
    if not having or role not in sheet:
        return sheet
    return keyed(sheet, role, [log.values[role] for log in having], having[-1].columns[role])


def _with_person(profiles: Sheet) -> Sheet:
    """Some systems make a customer record for each order, and a second id tells who it was."""
    for slot in profiles.slots("user")[1:]:
        is_id = vocabulary.is_among(profiles.columns[slot], vocabulary.ONE_PERSON)
        if (
            is_id
            and not profiles.blanks(slot).any()
            and 1 < profiles.distinct(slot) < profiles.distinct("user")
        ):
            return profiles.recast({slot: "person"})
    return profiles


def _require_chosen(sheets: Sequence[Sheet], logs: Sequence[Sheet], chosen: Names) -> None:
    present = {plain(name) for sheet in sheets for name in sheet.header}
    for role, name in chosen.items():
        if name and role in vocabulary.LOG and plain(name) not in present:
            raise InputError(
                f"{logs[0].name} has no column '{name}', which columns.{role} names. Its columns "
                f"are: {', '.join(logs[0].header)}."
            )


def _refuse_strangers(logs: Sequence[Sheet], sales: Sequence[Sheet]) -> None:
    """Beside a log, another table with dates and items may be reviews, or a history of prices."""
    others_say_more = any("user" in sheet or "order" in sheet for sheet in sales)
    doubts = {sheet: _why_no_sales(sheet, others_say_more) for sheet in logs}
    for sheet, doubt in doubts.items():
        if doubt and not all(doubts.values()):
            raise InputError(
                f"{sheet.name} has dates and items, but {doubt}. Its columns are: "
                f'{", ".join(sheet.header)}. Say what it holds in recsys.toml: "purchases", '
                f'"returns", "items" or "ignore".\n  files.{quoted(sheet.name)} = "ignore"'
            )


def _why_no_sales(sheet: Sheet, others_say_more: bool) -> str:
    title = names.title(sheet.name.rpartition("[")[2])  # a worksheet's own
    is_called_sales = re.search(f"{kinds.OF_ORDERS}|till|pos", title)
    if sheet.is_chosen or sheet.use != kinds.PURCHASES.label:
        return ""
    if re.search(kinds.NOT_SALES, title, re.VERBOSE):
        says_which = "status" in sheet if "cancel" in title else is_called_sales
        return "" if says_which else "its name is not that of purchases"
    if sheet.system or not others_say_more or "user" in sheet or "order" in sheet:
        return ""
    was_entered = vocabulary.is_among(sheet.columns.get("date", ""), vocabulary.CREATED)
    is_catalogue = was_entered and "item" in sheet and sheet.distinct("item") == sheet.rows
    is_sales = not is_catalogue and ("quantity" in sheet or is_called_sales)
    return "" if is_sales else "no customers or orders, unlike the other files"

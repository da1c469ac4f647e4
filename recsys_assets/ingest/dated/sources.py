"""A dated log's sheets by what they hold, with one numbering of the ids in all of them."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array
from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import kinds, vocabulary
from recsys_assets.ingest.columns.confirm import confirm_roles, keyed
from recsys_assets.ingest.columns.heading import Names
from recsys_assets.ingest.files import names
from recsys_assets.ingest.parsing.parse import chosen_columns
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

    def _unite(self, role: str, columns: list[tuple[Sheet, str]]) -> None:
        self.texts[role] = pa.array([], pa.string())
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
        is_id = not vocabulary.is_among(
            profiles.columns[slot], f"{vocabulary.PHONE} customer client"
        )
        is_whole = not profiles.blanks(slot).any()
        if is_id and is_whole and profiles.distinct(slot) < profiles.distinct("user"):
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
    """Dates and items alone may as well be a history of prices, or a catalogue with dates."""
    if not any("user" in sheet or "order" in sheet for sheet in sales):
        return
    for sheet in logs:
        if (
            sheet.is_certain
            or sheet.use != kinds.PURCHASES.label
            or "user" in sheet
            or "order" in sheet
        ):
            continue
        date = sheet.columns.get("date", "")
        is_catalogue = (
            vocabulary.is_among(date, vocabulary.CREATED)
            and "item" in sheet
            and sheet.distinct("item") == sheet.rows
        )
        is_named = re.search(kinds.OF_ORDERS + "|till|pos", names.title(sheet.name))
        if is_catalogue or not ("quantity" in sheet or is_named):
            raise InputError(
                f"{sheet.name} has dates and items but, unlike the other files, no customers or "
                f"orders. Its columns are: {', '.join(sheet.header)}. Say what it holds in "
                'recsys.toml, "purchases", "items" or "ignore":\n  '
                f'files.{quoted(sheet.name)} = "purchases"'
            )

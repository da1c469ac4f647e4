"""Settles which of the proposed columns hold the item and the user, from whole files.

Files with the same columns are judged together. A day's file is too small to tell by, and its ids
must be of the same kind as the history's.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_rows, hash_text
from recsys_assets.compute.texts import LONG_TEXT
from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import vocabulary
from recsys_assets.ingest.columns.heading import Names
from recsys_assets.ingest.columns.kinds import ORDERS
from recsys_assets.ingest.columns.vocabulary import is_among, is_contact
from recsys_assets.ingest.sheets.ids import DAMAGED, blank_damaged, refuse_damaged
from recsys_assets.ingest.sheets.sheet import Sheet, plain

Group = Sequence[Sheet]
Slots = dict[str, str | None]
LEAST_ORDERS, LEAST_ROWS = 3, 30  # to call a column a line number if nothing else could be the item
MOST_LINES = 1000  # in an order
NO_ID = ("-", "0", "n/a", "na", "none", "null")
GUEST_NUMBERS = ("0", "-1")


def confirm_roles(sheets: Sequence[Sheet], chosen: Names) -> list[Sheet]:
    """The same sheets with at most one item, a listing, one user and one contact."""
    groups = defaultdict(list)
    for sheet in sheets:
        groups[sheet.use, *((slot, plain(name)) for slot, name in sheet.columns.items())].append(
            sheet
        )
    confirmed: dict[Sheet, Sheet] = {}
    for group in groups.values():
        slots = _items(group, chosen) | _users(group, chosen)
        confirmed |= {sheet: _recast(sheet, slots) for sheet in group}
    return [confirmed[sheet] for sheet in sheets]


def _recast(sheet: Sheet, slots: Slots) -> Sheet:
    for slot, role in (slots | {"order": "order" if sheet.use != ORDERS.label else None}).items():
        if role == "contact" and DAMAGED + slot in sheet.readings:
            blank_damaged(sheet, slot)  # a phone number that Excel rounded is no reason to stop
        elif role and DAMAGED + slot in sheet.readings:
            refuse_damaged(sheet, slot)
    sheet = sheet.recast(slots)
    if "item" in sheet and "name" in sheet:
        _blank_placeholders(sheet)
    if "contact" in sheet and (guests := sheet.flags("user", GUEST_NUMBERS)).any():
        sheet.values["user"] = pc.if_else(guests, "", sheet.values["user"])
    return sheet


def _blank_placeholders(sheet: Sheet) -> None:
    """An item may be called NA, but then it has one name."""
    for code in np.flatnonzero(sheet.flags("item", NO_ID)):
        if len(np.unique(sheet.codes["name"][sheet.codes["item"] == code])) > 1:
            texts = sheet.values["item"]
            sheet.values["item"] = pc.if_else(np.arange(len(texts)) == code, "", texts)


def _filled(group: Group, role: str) -> list[str]:
    return [slot for slot in group[0].slots(role) if any(sheet.distinct(slot) for sheet in group)]


def _distinct(group: Group, slot: str) -> int:
    return group[0].distinct(slot) if len(group) == 1 else _pairs(group, slot)


def _rows(group: Group, slot: str) -> int:
    """Those in which the column is filled."""
    return sum(
        sheet.rows
        - (int(sheet.per_row(slot, blank).sum()) if (blank := sheet.blanks(slot)).any() else 0)
        for sheet in group
    )


def _is_chosen(group: Group, role: str, chosen: Names) -> bool:
    return role in group[0] and plain(group[0].columns[role]) == plain(chosen.get(role, ""))


def _items(group: Group, chosen: Names) -> Slots:
    slots: Slots = dict.fromkeys(group[0].slots("item"))
    ids, names = _filled(group, "item"), _filled(group, "name") + _filled(group, "listing")
    if ids and not _is_chosen(group, "item", chosen):
        first = ids[0]
        ids = [s for s in ids if not _numbers_lines(group, s, [o for o in ids + names if o != s])]
        if not ids and not names:
            raise InputError(
                f"{group[0].name}: '{group[0].columns[first]}' numbers "
                "the lines, so it is no item. "
                f"Its columns are: {', '.join(group[0].header)}. Name the item's in recsys.toml:\n"
                '  columns.item = "..."'
            )
    if ids and not names and _holds_names(group, ids[0]):
        return slots | {"name": None, ids[0]: "name"}
    # Without names, a second id stands in where the first is blank.
    return slots | dict(zip(ids, ["item"] if names else ["item", "listing"], strict=False))


def _holds_names(group: Group, slot: str) -> bool:
    """A column called just "Product" holds names if they have spaces, and ids otherwise."""
    return is_among(group[0].columns[slot], vocabulary.BARE_ITEM) and any(
        pc.any(pc.match_substring(sheet.values[slot], " ")).as_py() for sheet in group
    )


def _numbers_lines(group: Group, slot: str, others: list[str]) -> bool:
    if not is_among(group[0].columns[slot], vocabulary.LINE_OR_ITEM):
        return False
    if not others:
        is_long = _rows(group, slot) >= LEAST_ROWS
        return _counts_within_orders(group, slot, others) or (
            is_long and all(_counts_up(s, slot) for s in group)
        )
    # Only now is it worth counting pairs, in a log of any size.
    if any(2 * sheet.distinct(slot) < sheet.rows for sheet in group) or (
        (lines := _pairs(group, slot, *_order_slots(group[0]))) > _distinct(group, slot)
    ):
        return _counts_within_orders(group, slot, others)
    # Each id is in one order. One SKU with two ids is proof; a name may have a few, for its sizes.
    is_number = all(_whole_numbers(sheet, slot) is not None for sheet in group)
    for other in others:
        distinct, rows = _distinct(group, other), min(lines, _pairs(group, other, slot))
        if is_among(group[0].columns[other], vocabulary.SKU) and distinct < rows:
            return True
        if (is_number or other.startswith("item")) and 1 < distinct < 0.76 * rows:
            return True
    return False


def _whole_numbers(sheet: Sheet, slot: str) -> Array | None:
    """Each row's number, with -1 for a blank, if the column has nothing else."""
    texts = sheet.values[slot]
    is_number = pc.match_substring_regex(texts, r"^\d{1,18}$")
    is_other = ~to_mask(is_number) & ~sheet.blanks(slot)
    if is_other.any() and (is_other & ~sheet.flags(slot, [sheet.columns[slot]])).any():
        return None
    return sheet.per_row(slot, pc.if_else(is_number, texts, "-1").cast(pa.int64()).to_numpy())


def _counts_up(sheet: Sheet, slot: str) -> bool:
    numbers = _whole_numbers(sheet, slot)
    has_sales = sheet.slots("user") or "order" in sheet  # or it may be one day's total of each item
    return (
        bool(has_sales)
        and numbers is not None
        and len(set(np.sign(np.diff(numbers[numbers >= 0])))) <= 1
    )


def _order_slots(sheet: Sheet) -> list[str]:
    return ["order"] if "order" in sheet else [slot for slot in ("user", "date") if slot in sheet]


def _counts_within_orders(group: Group, slot: str, others: list[str]) -> bool:
    """Whether it runs 1, 2, 3 or 10, 20, 30 in nearly every order. Beside another column that
    could be the item, it is enough that the orders start alike."""
    orders = counting = longer = 0
    for sheet in group:
        numbers = _whole_numbers(sheet, slot) if len(sheet.values[slot]) < MOST_LINES else None
        if numbers is None or (first := numbers[numbers >= 0].min(initial=11)) not in (0, 1, 10):
            return False
        keys = hash_rows(numbers * 0, *(sheet.codes[each] for each in _order_slots(sheet)))
        keys, numbers = keys[numbers >= 0], numbers[numbers >= 0]
        order = np.lexsort((numbers, keys))
        starts = segments.run_starts(keys[order])
        in_place = numbers[order] == first + segments.positions(starts) * max(first, 1)
        counts = in_place[starts[:-1]] if others else np.logical_and.reduceat(in_place, starts[:-1])
        orders, counting = orders + len(counts), counting + int(counts.sum())
        longer += int((counts & (np.diff(starts) > 1)).sum())
    if counting < 0.9 * orders:
        return False
    if others:  # a real id goes with one name
        return any(_pairs(group, slot, other) > _distinct(group, slot) for other in others)
    return "order" in group[0] and longer >= LEAST_ORDERS


def _pairs(group: Group, *slots: str) -> int:
    """The distinct rows of these columns in all the files, where the first is filled."""
    keys = [
        np.unique(
            hash_rows(*(sheet.per_row(slot, hash_text(sheet.values[slot])) for slot in slots))[
                ~sheet.per_row(slots[0], sheet.blanks(slots[0]))
            ]
        )
        for sheet in group
    ]
    return len(np.unique(np.concatenate(keys)))


def _users(group: Group, chosen: Names) -> Slots:
    slots: Slots = dict.fromkeys(group[0].slots("user"))
    ids, columns = _filled(group, "user"), group[0].columns
    if not ids:
        return slots | dict.fromkeys(list(slots)[:1], "user")  # all its buyers are guests
    user = ids[0]
    if not _is_chosen(group, "user", chosen) and not is_contact(columns[user]):
        user = next((slot for slot in ids[1:] if _is_the_buyer(group, ids[0], slot)), user)
    contacts = [slot for slot in ids[ids.index(user) + 1 :] if is_contact(columns[slot])]
    return slots | {user: "user"} | dict.fromkeys(contacts[:1], "contact")


def _is_the_buyer(group: Group, first: str, other: str) -> bool:
    """Whether the other column is the customer, though the first has the likelier name."""
    names = group[0].columns
    if is_among(names[first], vocabulary.STAFF_OR_CUSTOMER) and plain(names[other]).startswith(
        "cust"
    ):
        served_by_several = _pairs(group, other, first) > _distinct(group, other)
        if served_by_several and _distinct(group, first) < _distinct(group, other):
            return True
    if not is_among(names[other], vocabulary.ONE_PERSON) or _rows(group, other) < 0.8 * _rows(
        group, first
    ):
        return False
    when = next((slot for slot in ("order", "date") if slot in group[0]), first)
    if any(sheet.distinct(first) < sheet.distinct(when) for sheet in group):
        return False  # the quick answer for most logs
    has_one_order_each = _pairs(group, first, when) == _distinct(group, first)
    return has_one_order_each and 1 < _distinct(group, other) < _pairs(group, other, first)


def keyed(sheet: Sheet, role: str, ids: Sequence[pa.Array], name: str = "") -> Sheet:
    """A table to look things up in, keyed by the column that holds most of these ids."""
    slots = sheet.slots(role)

    def fit(slot: str) -> tuple[bool, int, bool, bool]:
        asked = pa.chunked_array([each.cast(LONG_TEXT) for each in ids], LONG_TEXT)
        matches = int((to_mask(pc.is_in(sheet.values[slot], asked)) & ~sheet.blanks(slot)).sum())
        is_namesake = plain(sheet.columns[slot]) == plain(name)
        is_same_sort = plain(sheet.columns[slot]).endswith("id") == plain(name).endswith("id")
        return is_namesake and matches > 0, matches, is_namesake, is_same_sort

    key = max(slots, key=fit) if len(slots) > 1 else role
    if DAMAGED + key in sheet.readings:
        refuse_damaged(sheet, key)
    return sheet.recast({role: key, key: role})

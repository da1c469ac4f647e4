"""Compares two exports that have order ids.

An id alone proves nothing, since two stores both have an order 1001. With its customer, its time
or its lines, it does.
"""

from dataclasses import dataclass

import numpy as np

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.compute.segments import rows_of
from recsys_assets.ingest.files import names
from recsys_assets.ingest.overlaps.export import (
    DAY_MINUTES,
    NO_MATCH,
    Export,
    Match,
    UndecidedError,
    comparable,
    in_common,
    is_zone_apart,
    newly_void,
)
from recsys_assets.ingest.systems.system import Status

# Of the ids that two exports share, how many must agree for them to be of one shop, and how few
# for them to number their orders each by itself.
ONE_SHOP, TWO_SHOPS = 0.8, 0.35


@dataclass
class Side:
    """One export's lines of the orders whose ids are in both."""

    lines: Columns  # with the number of each line's `pair` of orders
    orders: Columns  # the first line of each
    size: int  # the export's rows

    def count(self, marked: Array | None = None) -> Array:
        return np.bincount(self.lines["pair"], marked, len(self.orders["day"]))

    def keys(self, *columns: str) -> Array:
        return hash_rows(*(self.lines[name] for name in ("pair", *columns)))

    def holds_row(self, row: int) -> Array:
        return self.count(self.lines["row"] == row % self.size) > 0


def match(older: Export, later: Export, marks: tuple[Array, Array], choice: str | None) -> Match:
    """The orders that both exports have. `choice` is the setting `overlap`."""
    old, new = _pair_orders(older, later, marks)
    if not len(old.lines["row"]) or _are_plainly_apart(old.orders, new.orders, older, later):
        return NO_MATCH
    equal_lines = in_common(old.keys("product", "units"), new.keys("product", "units"))
    identical = (old.count(equal_lines) == old.count()) & (old.count() == new.count())
    common = old.count(in_common(old.keys("product"), new.keys("product")))
    same = _same_orders(old, new, identical, common, older.is_timed and later.is_timed, choice)

    is_return = old.orders["units"] < 0
    # Where only an order's first row has a status, lines without any are the rest of that order.
    stated = [side.count(side.lines["status"] != Status.UNSTATED) > 0 for side in (old, new)]
    sales = same & ~is_return & (identical | (stated[0] == stated[1]) | (common > 0))
    changed = sales & ~identical
    if changed.any() and not _are_edits(old, new, sales, changed, common, older, later, choice):
        return NO_MATCH
    # An order may have several returns, so a return replaces only its very twin.
    pair = old.lines["pair"]
    replaced = sales[pair] | ((same & is_return)[pair] & equal_lines)
    return Match(old.lines["row"][replaced], _voided(old, new, sales))


def _are_plainly_apart(first: Columns, second: Columns, older: Export, later: Export) -> bool:
    """As receipts are whose numbers start anew each day. It spares comparing their lines."""
    minutes = _minutes_apart(first, second)
    near = (first["day"] == second["day"]) | (
        is_zone_apart(minutes) & older.is_timed & later.is_timed
    )
    same_customer = (first["user"] >= 0) & (first["user"] == second["user"])
    return not near.any() and same_customer.mean() < ONE_SHOP


def _minutes_apart(first: Columns, second: Columns) -> Array:
    days = first["day"].astype(np.int64) - second["day"]
    return days * DAY_MINUTES + first["minute"] - second["minute"]


def _voided(old: Side, new: Side, same: Array) -> Array:
    """All of an order that was void as a whole, and otherwise the lines of the same products."""
    wholly = old.count(old.lines["status"] == Status.VOID) == old.count()
    voided = wholly[new.lines["pair"]] & (new.lines["status"] != Status.VOID)
    voided |= newly_void(old.lines, new.lines, old.keys("product"), new.keys("product"))
    return new.lines["row"][voided & same[new.lines["pair"]]]


def _pair_orders(older: Export, later: Export, marks: tuple[Array, Array]) -> tuple[Side, Side]:
    """Pairs orders of equal id, customer and day, and then those left over whose id is unique."""
    sides = comparable(older, later, marks)
    orders, of_line = [], []
    for lines in sides:
        lines["id"] = hash_rows(lines["order"], lines["store"], lines["units"] < 0)
        lines["key"] = hash_rows(lines["id"], lines["user"], lines["day"])
        _, first, inverse = np.unique(lines["key"], return_index=True, return_inverse=True)
        orders.append(rows_of(lines, first))
        of_line.append(inverse)
    _, *exact = np.intersect1d(orders[0]["key"], orders[1]["key"], True, return_indices=True)
    lone = []
    for own, paired in zip(orders, exact, strict=True):
        rest = np.delete(np.arange(len(own["id"])), paired)
        _, first, counts = np.unique(own["id"][rest], return_index=True, return_counts=True)
        lone.append(rest[first[counts == 1]])
    _, *loose = np.intersect1d(orders[0]["id"][lone[0]], orders[1]["id"][lone[1]], True, True)

    def side(at: int, export: Export) -> Side:
        paired, pair = np.append(exact[at], lone[at][loose[at]]), np.full(len(orders[at]["id"]), -1)
        pair[paired] = np.arange(len(paired))
        lines = sides[at] | {"pair": pair[of_line[at]]}
        return Side(
            rows_of(lines, lines["pair"] >= 0), rows_of(orders[at], paired), len(export.rows)
        )

    return side(0, older), side(1, later)


def _same_orders(
    old: Side, new: Side, identical: Array, common: Array, timed: bool, choice: str | None
) -> Array:
    first, second = old.orders, new.orders
    days, minutes = first["day"] - second["day"], _minutes_apart(first, second)
    known = (first["user"] >= 0) & (second["user"] >= 0)
    same_customer, other_customer = (
        known & (first["user"] == second["user"]),
        known & (first["user"] != second["user"]),
    )
    same_time, zones = timed & (minutes == 0), timed & is_zone_apart(minutes)
    proven = (same_customer & ((days == 0) | zones)) | (same_time & (identical | ~other_customer))

    # Two tills may both sell a coffee on their first receipt. The other shared ids tell.
    near = zones if timed else days == 0
    moved = (identical | (same_customer & (common > 0))) & ~other_customer & (first["units"] >= 0)
    possible = ~proven & (moved | (near & (identical | ~other_customer)))
    alike = possible & near & ~other_customer
    agreement = np.where(proven | (alike & identical), 1, 0.5 * (alike & (common > 0))).mean()
    all_moved = (same_customer & identical).mean() >= ONE_SHOP
    if not possible.any() or agreement >= ONE_SHOP:
        return proven | possible
    if agreement < TWO_SHOPS and not all_moved:
        return proven
    if not choice:
        raise UndecidedError(
            f"{len(proven):,} order id(s) are in both. {possible.sum():,} of them may be the same "
            "order, or another till's with the same number"
        )
    return proven | (possible & (choice == "replace"))


def _are_edits(
    old: Side,
    new: Side,
    same: Array,
    changed: Array,
    common: Array,
    older: Export,
    later: Export,
    choice: str | None,
) -> bool:
    """Whether the orders whose lines differ were edited, and not cut in two between the files."""
    numbered = names.are_numbered(older.name, later.name)
    if changed.sum() <= (same & ~changed).sum():
        # Snapshots, unless the later file starts or ends in the middle of an order.
        at_edge = np.any([new.holds_row(row) & ~old.holds_row(row) for row in (0, -1)], axis=0)
        if not (changed & at_edge & (common == new.count()) & (common < old.count())).any():
            return True
    elif numbered and 2 * (changed & (common == 0)).sum() > changed.sum():
        return False
    elif not numbered and (common == old.count())[changed].all():
        return True  # the later has all that the older has
    if not choice:
        raise UndecidedError(
            f"{changed.sum():,} order(s) are in both with different lines. They may have been "
            "edited, or cut in two"
        )
    return choice == "replace"

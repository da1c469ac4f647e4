"""One export of a log: a file, a worksheet, or the pieces that a warehouse cut one table into."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.ingest.rows import Pieces, Rows
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.systems.system import Status

DAY_MINUTES = 1440
ZONE_STEP, FARTHEST_ZONE = 15, 14 * 60  # minutes


@dataclass(eq=False)
class Export:
    sheets: list[Sheet]
    days: Array  # those that it has, in order
    read: Callable[[], Pieces]
    nobodies: list[int]  # the users who may stand for several people
    voided: Array | None = None  # marks the rows that an earlier export has as void
    is_needed: bool = False  # it voids another's rows, so it counts even if wholly replaced
    replaced: Array | None = None  # marks the rows that later exports have too
    replaced_by: list[Export] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.sheets[0].name

    @cached_property
    def pieces(self) -> Pieces:
        return self.read()

    @cached_property
    def rows(self) -> Rows:
        """Asked for only where another export may hold some of them."""
        return self.pieces.whole()

    def forget_rows(self) -> None:
        """They are quick to read again, and ninety nightly dumps would not fit in memory."""
        for name in ("pieces", "rows"):
            self.__dict__.pop(name, None)

    @property
    def is_timed(self) -> bool:
        return "second" in self.rows


class Match(NamedTuple):
    replaced: Array  # rows of the older export
    voided: Array  # rows of the later one, whose twins in the older are void


NO_MATCH = Match(np.empty(0, np.intp), np.empty(0, np.intp))


class UndecidedError(Exception):
    """Two exports fit both readings. The message says what they have in common."""


def comparable(older: Export, later: Export, marks: tuple[Array, Array]) -> tuple[Columns, Columns]:
    """The marked rows of each, with only what both can say of them."""
    sides = (older.rows, later.rows)
    shared = sides[0].columns.keys() & sides[1].columns.keys()
    # One export may have a SKU where the other has none yet.
    whole = (
        n
        for n in ("item", "listing", "name")
        if n in shared and all((r[n] >= 0).all() for r in sides)
    )
    product = next(whole, None)
    # If not, a store may have been renamed, and a known customer weighs more.
    share_a_store = (
        "store" in shared and np.isin(np.unique(sides[0]["store"]), sides[1]["store"]).any()
    )

    def side(rows: Rows, marked: Array) -> Columns:
        at = np.flatnonzero(marked)

        def column(name: str, otherwise: int, known: bool = True) -> Array:
            return (
                rows[name][at] if known and name in rows else np.full(len(at), otherwise, np.int32)
            )

        units, user, store = (
            column("units", 1),
            column("user", -1),
            column("store", -1, "store" in shared),
        )
        user = np.where((user < 0) | np.isin(user, older.nobodies), column("contact", -1), user)
        user[np.isin(user, older.nobodies)] = -1
        return {
            "row": at,
            "user": user,
            "order": column("order", -1),
            "day": rows["day"][at],
            "minute": column("second", 0, "second" in shared) // 60,
            "store": store if share_a_store else np.where(user < 0, store, -1),
            "status": column("status", 0),
            "product": (rows[product] if product else products(rows))[at],
            "units": (units if "units" in shared else np.sign(units)).astype(np.float32),
        }

    return side(sides[0], marks[0]), side(sides[1], marks[1])


def products(rows: Rows) -> Array:
    """A number for each row's item or, failing that, its name."""
    return np.where(rows.get("item") >= 0, rows.get("item"), -2 - rows.get("name"))


def in_common(old: Array, new: Array) -> Array:
    """Marks the old keys that have a partner among the new. Each new one is a partner once."""
    return np.isin(_numbered(old), _numbered(new))


def newly_void(old: Columns, new: Columns, old_keys: Array, new_keys: Array) -> Array:
    """Marks the new rows that are not void, though their partners among the old are."""
    is_void, marked = new["status"] == Status.VOID, np.zeros(len(new_keys), bool)
    if len(unmet := old_keys[old["status"] == Status.VOID]):
        unmet = unmet[~in_common(unmet, new_keys[is_void])]
        marked[~is_void] = in_common(new_keys[~is_void], unmet)
    return marked


def _numbered(keys: Array) -> Array:
    order, repeat = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int32)
    repeat[order] = segments.positions(segments.run_starts(keys[order]))
    return hash_rows(keys, repeat)


def is_zone_apart(minutes: Array) -> Array:
    """Whether two clocks that differ by so much may show one moment."""
    return (minutes % ZONE_STEP == 0) & (np.abs(minutes) <= FARTHEST_ZONE)

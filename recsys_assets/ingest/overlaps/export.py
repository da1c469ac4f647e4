"""One export of a log: a file, a worksheet, or the pieces that a warehouse cut one table into."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.ingest.log import Rows
from recsys_assets.ingest.sheets.sheet import Sheet

DAY_MINUTES = 1440
ZONE_STEP, FARTHEST_ZONE = 15, 14 * 60  # minutes


@dataclass(eq=False)
class Export:
    sheets: list[Sheet]
    days: Array  # those that it has, in order
    read: Callable[[], Rows]
    replaced: Array | None = None  # marks the rows that later exports have too
    replaced_by: list["Export"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.sheets[0].name

    @cached_property
    def rows(self) -> Rows:
        return self.read()

    def forget_rows(self) -> None:
        """They are quick to read again, and ninety nightly dumps would not fit in memory."""
        self.__dict__.pop("rows", None)

    @property
    def is_timed(self) -> bool:
        return "second" in self.rows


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

    def side(rows: Rows, marked: Array) -> Columns:
        at = np.flatnonzero(marked)

        def column(name: str, otherwise: int, known: bool = True) -> Array:
            return (
                rows[name][at] if known and name in rows else np.full(len(at), otherwise, np.int32)
            )

        units = column("units", 1)
        return {
            "row": at,
            "user": np.where((user := column("user", -1)) >= 0, user, column("contact", -1)),
            "order": column("order", -1),
            "day": rows["day"][at],
            "minute": column("second", 0, "second" in shared) // 60,
            "store": column("store", -1, "store" in shared),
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


def _numbered(keys: Array) -> Array:
    order, repeat = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int32)
    repeat[order] = segments.positions(segments.run_starts(keys[order]))
    return hash_rows(keys, repeat)


def is_zone_apart(minutes: Array) -> Array:
    """Whether two clocks that differ by so much may show one moment."""
    return (minutes % ZONE_STEP == 0) & (np.abs(minutes) <= FARTHEST_ZONE)

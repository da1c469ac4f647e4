"""Tells overlapping exports of one shop from parts that add up, and lets the later export win."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_text
from recsys_assets.ingest.dated.dates import NO_DAY, Moments
from recsys_assets.ingest.files.sheet import Sheet

SUPERSEDED = "replaced by a later export"


@dataclass(eq=False)
class Export:
    sheet: Sheet
    moments: Moments
    superseded: Array | None = None  # marks the rows that a later export replaces
    superseded_by: tuple["Export", ...] = ()

    @cached_property
    def days(self) -> Array:
        return np.setdiff1d(self.moments.day, [NO_DAY])

    @property
    def is_wholly_superseded(self) -> bool:
        return bool(self.superseded_by) and self.superseded is None

    def rows_on(self, days: Array) -> Array:
        return np.flatnonzero(self.sheet.per_row("date", np.isin(self.moments.day, days)))

    def keys(self, rows: Array, roles: Sequence[str], timed: bool) -> Array:
        """One hash for each row, of its day and these roles; equal across files."""
        dates = self.sheet.codes("date")[rows]
        parts = {"day": self.moments.day[dates], "minute": self.moments.second[dates] // 60 * timed}
        for role in roles:
            codes, used = pd.factorize(self.sheet.codes(role)[rows])
            parts[role] = hash_text(self.sheet.values[role].take(used))[codes]
        return pd.util.hash_pandas_object(pd.DataFrame(parts), index=False).to_numpy()


def resolve(exports: list[Export], today: int) -> None:
    """Mark what each export loses to later ones: those with a later last day, then name."""

    def lateness(export: Export) -> tuple[int, str]:
        # Without the ending, so that a browser's "orders (1).csv" comes after "orders.csv".
        name = re.sub(r"\.\w+(\.gz)?$", "", export.sheet.name)
        return export.days[export.days <= today].max(initial=0), name

    ranked = sorted(exports, key=lateness)
    winners: list[Export] = []
    for older in reversed(ranked):
        for later in winners:
            if (replaced := _replaced_rows(older, later)) is not None:
                if older.superseded is None:
                    older.superseded = np.zeros(older.sheet.rows, bool)
                older.superseded[replaced] = True
                older.superseded_by += (later,)
        if older.superseded is not None and older.superseded[older.rows_on(older.days)].all():
            older.superseded = None
        else:
            winners.append(older)


def _replaced_rows(older: Export, later: Export) -> Array | None:
    """The older export's rows whose order is in the later one, if the two are snapshots."""
    days = np.intersect1d(older.days, later.days)
    if not len(days):
        return None
    shared = older.sheet.values.keys() & later.sheet.values.keys()
    order = ["order"] if "order" in shared else ["user"]
    timed = (
        bool(older.moments.second.any() and later.moments.second.any()) and "order" not in shared
    )
    has_ids = "item" in shared and not any(
        e.sheet.flags("item", [""]).any() for e in (older, later)
    )
    product = "item" if has_ids or "name" not in shared else "name"
    line = [role for role in ("user", "order", product) if role in shared]
    old_rows, new_rows = older.rows_on(days), later.rows_on(days)
    old, new = older.keys(old_rows, line, timed), later.keys(new_rows, line, timed)
    if not _mostly_same(old, new, rows_repeat=not {"order", "quantity"} <= shared):
        return None
    known = pd.Index(older.keys(old_rows, order, timed)).isin(later.keys(new_rows, order, timed))
    return old_rows[known]


def _mostly_same(old: Array, new: Array, rows_repeat: bool) -> bool:
    tallies = [pd.Series(keys).value_counts() for keys in (old, new)]
    counts = pd.concat(tallies, axis=1, join="inner")
    common = counts.min(axis=1).sum()
    # A file cut between two units of one item has that row on both sides, and nothing else.
    is_a_cut = rows_repeat and len(counts) == 1 and not len(old) == len(new) == common
    return 2 * common > min(len(old), len(new)) and not is_a_cut

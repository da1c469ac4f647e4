"""Compares exports without order ids. The same customers' same rows over whole days are proof."""

import numpy as np

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.compute.segments import rows_of
from recsys_assets.ingest.files import names
from recsys_assets.ingest.overlaps.export import (
    DAY_MINUTES,
    NO_MATCH,
    ZONE_STEP,
    Export,
    Match,
    UndecidedError,
    comparable,
    in_common,
    is_zone_apart,
    newly_void,
)
from recsys_assets.ingest.systems.system import Status

ENOUGH = 3  # distinct rows, or days, that are not alike by chance
BY_CHANCE = 0.02  # the share of customers' rows that two tills may have in common
MOST, NEARLY_ALL, MANY = 0.7, 0.95, 10
SUMMER_TIME = 60  # minutes


def match(older: Export, later: Export, marks: tuple[Array, Array], choice: str | None) -> Match:
    """The rows that both exports have. `choice` is the setting `overlap`."""
    old, new = comparable(older, later, marks)
    for lines in (old, new):
        what = (lines[name] for name in ("user", "store", "product", "units"))
        lines["what"] = hash_rows(*what, lines["status"] == Status.NO_SALE)
        lines["moment"] = lines["day"].astype(np.int64) * DAY_MINUTES + lines["minute"]
        lines["key"] = hash_rows(lines["what"], lines["moment"])
    span = SharedSpan(old, new, older, later)
    if span.proves_snapshots():
        return Match(span.replaced(), span.voided())
    if span.is_timed and len(shifted := _shifted(old, new)):
        found, doubt = (
            Match(shifted, NO_MATCH.voided),
            f"{len(shifted):,} row(s) are alike but for their clocks",
        )
    elif span.is_suspicious():
        found, doubt = (
            Match(span.replaced(), span.voided()),
            f"{span.common.sum():,} row(s) are in both",
        )
    else:
        return NO_MATCH
    if not choice:
        raise UndecidedError(f"{doubt}, and no order id tells whether they are the same purchases")
    return found if choice == "replace" else NO_MATCH


class SharedSpan:
    """Both exports' rows from the time that both cover, and how they compare on each day."""

    def __init__(self, old: Columns, new: Columns, older: Export, later: Export) -> None:
        self.older, self.later = older, later
        self.is_timed = older.is_timed and later.is_timed
        start, end = (
            max(old["moment"].min(), new["moment"].min()),
            min(old["moment"].max(), new["moment"].max()),
        )
        self.old, self.new = (
            rows_of(lines, (lines["moment"] >= start) & (lines["moment"] <= end))
            for lines in (old, new)
        )
        self.common = in_common(self.old["key"], self.new["key"])
        self.days = np.union1d(self.old["day"], self.new["day"])
        self.day = np.searchsorted(self.days, self.old["day"])  # of each old row
        self.olds, self.commons = (
            np.bincount(self.day, w, len(self.days)) for w in (None, self.common)
        )
        self.news = np.bincount(np.searchsorted(self.days, self.new["day"]), None, len(self.days))
        self.alike = (self.commons == self.olds) & (self.commons == self.news)
        # An export made at noon has only a part of its last day.
        partial = [
            np.isin(self.days, export.days[[0, -1]]) & (self.commons == rows) & (rows > 0)
            for export, rows in ((older, self.olds), (later, self.news))
        ]
        self.fits = self.alike | partial[0] | partial[1]
        self.known = self.common & (self.old["user"] >= 0)

    def _distinct(self, marked: Array) -> int:
        return len(np.unique(self.old["key"][marked]))

    @property
    def mostly_fits(self) -> bool:
        return bool(self.fits.any()) and (
            self.fits.mean() >= 0.5 or self._share(self.common) >= NEARLY_ALL
        )

    def _share(self, marked: Array) -> float:
        return marked.sum() / max(min(len(self.old["key"]), len(self.new["key"])), 1)

    @property
    def is_a_cut(self) -> bool:
        """A file cut between two units of one item has that row on both sides, and nothing else."""
        if (
            not names.are_numbered(self.older.name, self.later.name)
            or self._distinct(self.common) != 1
        ):
            return False
        return not self.alike.all() or self.common.sum() > 1

    def proves_snapshots(self) -> bool:
        if (
            not self.mostly_fits
            or self.is_a_cut
            or not (self.fits.all() or self._share(self.common) >= MOST)
        ):
            return False
        if (self.known & self.alike[self.day]).any() or (
            self.fits.all() and self._distinct(self.known) >= ENOUGH
        ):
            return True
        # Guests are nobody in particular, so their rows need more behind them.
        if self.is_timed and self._distinct(self.common) >= ENOUGH:
            return True
        contents = np.zeros(len(self.days), np.uint64)
        np.add.at(contents, self.day, self.old["what"])
        goes_on = (
            self.older.days[-1] != self.later.days[-1] or self.older.days[0] != self.later.days[0]
        )
        return bool(self.alike.any()) and (
            (goes_on and len(np.unique(contents[self.alike])) >= ENOUGH)
            or names.are_versions(self.older.name, self.later.name)
        )

    def replaced(self) -> Array:
        """The rows in common and, where a day differs, what those customers bought on it."""
        visits = [
            hash_rows(rows["user"], rows["store"], rows["day"], rows["units"] < 0)
            for rows in (self.old, self.new)
        ]
        counts_otherwise = ("units" in self.older.rows) != ("units" in self.later.rows)
        differs = ~self.fits[self.day] | counts_otherwise
        return self.old["row"][self.common | (differs & np.isin(visits[0], visits[1]))]

    def voided(self) -> Array:
        return self.new["row"][newly_void(self.old, self.new, self.old["key"], self.new["key"])]

    def is_suspicious(self) -> bool:
        if not self.common.any() or self.is_a_cut:
            return False
        numbered = names.are_numbered(self.older.name, self.later.name)
        customers = min((rows["user"] >= 0).sum() for rows in (self.old, self.new))
        if numbered and not self.known.any() and not self.alike.any():
            return False
        ends = np.isin(self.old["row"][self.known], [0, len(self.older.rows) - 1]).any()
        return bool(
            self.mostly_fits
            or self.known.sum() > (0.5 if numbered else BY_CHANCE) * customers
            or (ends and self._distinct(self.known) > 1 and self._meets_at_an_end())
            or (self._share(self.common) >= NEARLY_ALL and self._distinct(self.common) >= MANY)
        )

    def _meets_at_an_end(self) -> bool:
        at_ends = np.isin(self.new["row"], [0, len(self.later.rows) - 1])
        return bool(np.isin(self.new["key"][at_ends], self.old["key"][self.known]).any())


def _shifted(old: Columns, new: Columns) -> Array:
    """The old rows that the new ones repeat in another time zone, if most are."""
    # Sorted by all but the hour, and then by the time, a row lies next to its twin.
    kind = np.concatenate(
        [hash_rows(rows["what"], rows["minute"] % ZONE_STEP) for rows in (old, new)]
    )
    moment = np.concatenate([old["moment"], new["moment"]])
    order = np.lexsort((moment, kind))
    is_old, apart = order < len(old["row"]), np.diff(moment[order])
    twins = (
        (np.diff(kind[order]) == 0)
        & (is_old[1:] != is_old[:-1])
        & (apart > 0)
        & is_zone_apart(apart)
    )
    if twins.sum() <= 1:
        return old["row"][:0]
    rows, shifts = (
        np.minimum(order[1:], order[:-1])[twins],
        np.where(is_old[:-1], apart, -apart)[twins],
    )
    shift = np.median(shifts)
    rows = np.unique(rows[np.abs(shifts - shift) <= SUMMER_TIME])
    expected = (old["moment"] + shift >= new["moment"].min()) & (
        old["moment"] + shift <= new["moment"].max()
    )
    return old["row"][rows if 2 * len(rows) > expected.sum() else rows[:0]]

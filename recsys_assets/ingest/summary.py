"""What a refresh has to know of the stored rows, so that it need clean only the new ones.

Cleaning asks three things of the whole log, and each goes through here: totals, which add up;
decisions, which must come out as before; and the rows themselves, which rule a refresh out.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import take_or_null
from recsys_assets.compute.kernel import Array
from recsys_assets.ingest.rows import Pieces, Rows
from recsys_assets.storage import bundle
from recsys_assets.storage.folder import Folder, digest_of


class CannotExtendError(Exception):
    """The stored rows may be affected, so the log has to be cleaned as a whole."""


class Summary:
    """With `earlier`, the rows at hand are only those that the stored ones lack."""

    def __init__(self, earlier: Self | None = None) -> None:
        self.earlier, self.is_complete = earlier, True
        self.decisions: dict[str, str] = {}
        self.totals: dict[str, int] = {}
        self.arrays: dict[str, pa.Array] = {}
        # Numbers shift as ids are added. So an array by user, item or store is kept with an entry
        # for each id in the files. These are their numbers now: of all files, and of the stored.
        self._all: dict[str, Array] = {}
        self._stored: dict[str, Array] = {}

    @classmethod
    def load(cls, path: Path) -> Self:
        summary, (record, arrays) = cls(), bundle.read(path)
        (summary.decisions, summary.totals), summary.arrays = record, arrays
        return summary

    def save(self, folder: Folder) -> Path:
        return bundle.write(folder, "summary", [self.decisions, self.totals], self.arrays)

    def require(self, is_met: object) -> None:
        """A condition for keeping the stored rows in this run."""
        if self.earlier and not is_met:
            raise CannotExtendError

    def needs_every_row(self) -> None:
        """For cleaning that relates new rows to old ones, now and in any later run."""
        self.require(False)
        self.is_complete = False

    def decide(self, name: str, *outcome: Any) -> None:
        self.decisions[name] = digest = digest_of(*outcome)
        self.require(not self.earlier or self.earlier.decisions.get(name, digest) == digest)

    def was_decided(self, name: str) -> bool:
        return bool(self.earlier and name in self.earlier.decisions)

    def number(self, role: str, in_all: Array, in_stored: Array) -> None:
        """Takes marks on the role's ids."""
        self._all[role], self._stored[role] = np.flatnonzero(in_all), np.flatnonzero(in_stored)

    def renumber(self, role: str, numbers: Array) -> None:
        for known in (self._all, self._stored) if role in self._all else ():
            known[role] = np.append(numbers, -1)[known[role]]

    def sums(self, counts: Mapping[str, int]) -> dict[str, int]:
        before = self.earlier.totals if self.earlier else {}
        self.totals = {
            name: before.get(name, 0) + counts.get(name, 0) for name in {**before, **counts}
        }
        return self.totals

    def counts(self, name: str, role: str, new: Array) -> Array:
        return self._keep(name, role, new + self._before(name, role, len(new)))

    def keys(self, role: str, size: int) -> Array:
        """Numbers that the stored rows can keep. From scratch, they are the usual ones."""
        keys = self._before(name := f"{role} keys", role, size)  # from 1
        keys[keys == 0] = keys.max(initial=0) + 1 + np.arange(np.count_nonzero(keys == 0))
        return self._keep(name, role, keys) - 1

    def latest(self, name: str, role: str, new: pa.Array) -> pa.Array:
        """Texts, null where the new rows say nothing."""
        if self.earlier:
            row = np.full(len(new) + 1, -1)
            row[self._stored[role]] = np.arange(len(self._stored[role]))
            new = pc.coalesce(new, take_or_null(self.earlier.arrays[name], row[:-1]))
        if role in self._all and self.is_complete:
            self.arrays[name] = take_or_null(new, self._all[role])
        return new

    def by_day(self, name: str, rows: Pieces, day: Callable[[Rows], Array]) -> pd.Series:
        """How often each day occurs, in order."""
        parts = rows.each(lambda piece: _day_counts(day(piece)))
        if self.earlier:
            days, counts = (self.earlier.arrays[f"{name} {part}"] for part in ("day", "count"))
            parts.append(pd.Series(counts.to_numpy(), days.to_numpy()))
        total = pd.concat(parts).groupby(level=0, sort=False).sum().sort_index()
        self.arrays |= {f"{name} day": pa.array(total.index), f"{name} count": pa.array(total)}
        return total

    def rows_since(self, rows: Pieces, day: int) -> Rows:
        self.require(not self.earlier or day > pc.max(self.earlier.arrays["all day"]).as_py())
        return rows.where(lambda piece: piece["day"] >= day)

    def _before(self, name: str, role: str, size: int) -> Array:
        values = np.zeros(size + 1, np.int32)
        if self.earlier:
            self.require(name in self.earlier.arrays)
            values[self._stored[role]] = self.earlier.arrays[name].to_numpy()
        return values[:-1]

    def _keep(self, name: str, role: str, values: Array) -> Array:
        if role in self._all and self.is_complete:
            self.arrays[name] = pa.array(np.append(values, np.int32(0))[self._all[role]])
        return values


def _day_counts(day: Array) -> pd.Series:
    first, last = (int(day.min()), int(day.max())) if len(day) else (0, 0)
    counts = segments.counts(day - first, last - first + 1).astype(np.int64)
    return pd.Series(counts[counts > 0], first + np.flatnonzero(counts))

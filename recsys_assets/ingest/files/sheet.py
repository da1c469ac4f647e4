"""A parsed file: for each role, its distinct texts and a code for each row.

Ids, dates and numbers are then interpreted once per distinct text, not once per row. A text
may stand twice, after trimming or in a list of users.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.segments import look_up
from recsys_assets.errors import InputError
from recsys_assets.facts import FileFacts
from recsys_assets.privacy import mask


@dataclass(eq=False)
class Sheet:
    name: str
    columns: dict[str, str]  # the header of each role's column
    header: list[str]  # all column names, as `roles.plain` leaves them
    rows: int
    first_row: int  # as a spreadsheet would number it
    export: str  # the shop system that wrote it, if recognised
    delimiter: str  # empty for formats with typed cells
    values: dict[str, pa.Array]  # a blank cell is ""
    codes: Callable[[str], Array]

    def text(self, role: str) -> pa.Array:
        return self.values[role].take(self.codes(role))

    def per_row(self, role: str, per_text: Array) -> Array:
        return look_up(per_text, self.codes(role))

    def flags(self, role: str, texts: Iterable[str]) -> Array:
        """Marks the distinct texts that are among these, in any letter case."""
        wanted = pa.array([text.lower() for text in texts], pa.string())
        return to_mask(pc.is_in(pc.utf8_lower(self.values[role]), wanted))

    def refuse(self, role: str, bad: Array, problem: str, among: Array | bool = True) -> None:
        """Stop at the first row, among those marked, whose text is flagged as bad."""
        if bad.any() and (rows := np.flatnonzero(self.per_row(role, bad) & among)).size:
            text = mask(self.values[role][self.codes(role)[rows[0]]].as_py())[:60]
            place = f"{self.name}, line {self.first_row + rows[0]}, column '{self.columns[role]}'"
            raise InputError(f"{place}: {text!r} {problem}")

    def facts(self, use: str) -> FileFacts:
        return FileFacts(name=self.name, use=use, rows=self.rows, columns=self.columns)


def unite(dictionaries: Sequence[pa.Array]) -> tuple[pa.Array, list[Array]]:
    """All texts once, sorted, and where each dictionary's entries went. Blank goes to -1."""
    # The largest is often a sorted list of all users, which is then quick to sort again.
    ranked = sorted(dictionaries, key=len, reverse=True)
    distinct = [d for n, d in enumerate(ranked) if not (n and d.equals(ranked[n - 1]))]
    encoded = pa.chunked_array([[""], *distinct], pa.string()).dictionary_encode().combine_chunks()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(-1, len(order) - 1)
    ends = np.cumsum([len(dictionary) for dictionary in distinct])
    places = list(zip(distinct, np.split(rank[encoded.indices.to_numpy()[1:]], ends), strict=False))
    found = [next(p for known, p in places if known is d or known.equals(d)) for d in dictionaries]
    return encoded.dictionary.take(order[1:]), found

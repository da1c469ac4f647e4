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
    # The largest often holds nearly all users, and looking up in it is quicker than hashing anew.
    largest = max(dictionaries, key=len)
    others = [None if each.equals(largest) else each for each in dictionaries]
    asked = pa.chunked_array([each for each in others if each is not None], pa.string())
    texts, rows = largest, np.empty(0, np.int32)
    if len(asked):
        rows = pc.index_in(asked, largest).fill_null(-1).to_numpy().copy()
        if (missing := rows < 0).any():
            new = asked.filter(missing).dictionary_encode().combine_chunks()
            rows[missing] = len(largest) + new.indices.to_numpy()
            texts = pa.concat_arrays([largest, new.dictionary])
    texts, rank = _sorted_once(texts)
    found = iter(np.split(rank[rows], np.cumsum([len(each) for each in asked.chunks])))
    return texts, [rank[: len(largest)].copy() if each is None else next(found) for each in others]


def _sorted_once(texts: pa.Array) -> tuple[pa.Array, Array]:
    """The distinct texts in order, without the blank, and each text's place among them."""
    if len(texts) and texts[0].as_py() and to_mask(pc.less(texts[:-1], texts[1:])).all():
        return texts, np.arange(len(texts), dtype=np.int32)
    order = pc.sort_indices(texts).to_numpy()
    ordered, rank = texts.take(order), np.empty(len(texts), np.int32)
    is_new = to_mask(pc.not_equal(ordered, ""))
    is_new[1:] &= to_mask(pc.not_equal(ordered[1:], ordered[:-1]))
    rank[order] = np.cumsum(is_new) - 1
    return ordered if is_new.all() else ordered.filter(is_new), rank

"""A parsed file: for each role, its distinct texts and a code for each row.

Ids, dates and numbers are then interpreted once per distinct text, not once per row. A text
may stand twice, after trimming or in a list of users.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.mapped import drop_pages
from recsys_assets.compute.segments import look_up
from recsys_assets.compute.texts import LONG_TEXT, in_order, is_ascending, search
from recsys_assets.errors import InputError
from recsys_assets.facts import FileFacts
from recsys_assets.privacy import mask


@lru_cache(1 << 14)
def plain(name: str) -> str:
    """A column's name without letter case, spaces and punctuation. "Item #" becomes itemno."""
    return re.sub(r"[\W_]", "", name.casefold().replace("#", "no"))


def slot(role: str, number: int) -> str:
    """A role that several columns may play has the slots "status", "status 2" and so on."""
    return f"{role} {number + 1}" if number else role


def role_of(slot: str) -> str:
    return slot.rstrip("0123456789").rstrip()


@dataclass(eq=False)
class Sheet:
    name: str
    use: str  # the label of its kind
    header: list[str]
    rows: int = 0
    first_row: int = 2  # as a spreadsheet would number it
    system: str = ""  # the shop system that wrote it, if recognised
    delimiter: str = ""  # empty for formats with typed cells
    encoding: str = ""
    is_chosen: bool = False  # whether the setting `files` gives its use
    # What to say if no other file supplies the columns that it lacks, or its customers.
    lack: str = ""
    doubt: str = ""
    version: str = ""  # changes with its contents, once it is in the cache
    # These are by slot.
    columns: dict[str, str] = field(default_factory=dict)  # its name in the header
    values: dict[str, pa.Array] = field(default_factory=dict)  # a blank cell is ""
    codes: dict[str, Array] = field(default_factory=dict)
    readings: dict[str, Array] = field(default_factory=dict)  # each text as a number or a date

    def __contains__(self, slot: str) -> bool:
        return slot in self.values

    def slots(self, role: str) -> list[str]:
        return [slot for slot in self.values if role_of(slot) == role]

    def text(self, slot: str) -> pa.Array:
        return self.values[slot].take(self.codes[slot])

    def per_row(self, slot: str, per_text: Array) -> Array:
        return look_up(per_text, self.codes[slot])

    def piece(self, rows: range) -> Sheet:
        codes = {slot: each[rows.start : rows.stop] for slot, each in self.codes.items()}
        return replace(self, rows=len(rows), first_row=self.first_row + rows.start, codes=codes)

    def flags(self, slot: str, texts: Iterable[str]) -> Array:
        """Marks the distinct texts that are among these, in any letter case."""
        wanted = pa.array([text.lower() for text in texts], pa.string())
        return to_mask(pc.is_in(pc.utf8_lower(self.values[slot]), wanted))

    def blanks(self, slot: str) -> Array:
        return pc.binary_length(self.values[slot]).to_numpy() == 0

    def distinct(self, slot: str) -> int:
        return int(np.count_nonzero(~self.blanks(slot)))

    def put(self, slot: str, cells: pa.Array) -> None:
        """Add or replace a column, given its text in each row."""
        coded = cells.cast(LONG_TEXT).fill_null("").dictionary_encode()
        self.values[slot], self.codes[slot] = coded.dictionary, coded.indices.to_numpy()

    def recast(self, slots: dict[str, str | None]) -> Sheet:
        """A copy in which these slots have other names. None removes one."""
        moved = {
            part: {
                new: each
                for old, each in getattr(self, part).items()
                if (new := slots.get(old, old))
            }
            for part in ("columns", "values", "codes")
        }
        return replace(self, **moved)  # type: ignore[arg-type]

    def refuse(self, slot: str, bad: Array, problem: str, among: Array | bool = True) -> None:
        """Stop at the first row, among those marked, whose text is flagged as bad."""
        if bad.any() and (rows := np.flatnonzero(self.per_row(slot, bad) & among)).size:
            text = mask(self.values[slot][self.codes[slot][rows[0]]].as_py())[:60]
            place = f"{self.name}, line {self.first_row + rows[0]}, column '{self.columns[slot]}'"
            raise InputError(f"{place}: {text!r} {problem}")

    def facts(self, use: str | None = None) -> FileFacts:
        return FileFacts(
            name=self.name,
            use=use or self.use,
            rows=self.rows,
            columns=self.columns,
            encoding=self.encoding,
        )


def unite(dictionaries: Sequence[pa.Array]) -> tuple[pa.Array, list[Array]]:
    """All texts once, sorted, and where each dictionary's entries went. Blank goes to -1."""
    # The largest often holds all users, and then it is not even copied.
    largest = max(dictionaries, key=len)
    known, own_places = _sorted_once(largest)
    found, new, count = [], [], 0
    for each in dictionaries:
        if each.equals(largest):
            found.append((own_places, np.zeros(len(each), bool)))
        else:
            asked, rank = _sorted_once(each)
            places, is_known = search(known, asked)
            new.append(asked.filter(~is_known))
            places[~is_known] = np.arange(count, count := count + len(new[-1]))
            found.append((np.append(places, np.int32(-1))[rank], np.append(~is_known, False)[rank]))
        drop_pages()
    added, rank = _sorted_once(pa.concat_arrays([known[:0], *new]))
    if not len(added):
        return known, [places for places, _ in found]
    before = search(known, added)[0]
    order = np.insert(np.arange(len(known)), before, len(known) + np.arange(len(added)))
    number = np.full(len(order) + 1, -1, np.int32)
    number[order] = np.arange(len(order))
    united = []
    for places, is_new in found:
        among_both = places.copy()
        among_both[is_new] = len(known) + rank[places[is_new]]
        united.append(number[among_both])
    return pa.concat_arrays([known, added]).take(order), united


def place_of(text: str, united: pa.Array) -> int:
    """-1 if it is not there."""
    (place,), (is_known,) = search(united, pa.array([text], LONG_TEXT))
    return int(place) if is_known else -1


def _sorted_once(texts: pa.Array) -> tuple[pa.Array, Array]:
    """The distinct texts in order, without the blank, and each text's place among them."""
    texts = texts.cast(LONG_TEXT)
    if not len(texts) or (texts[0].as_py() and is_ascending(texts)):
        return texts, np.arange(len(texts), dtype=np.int32)
    (ordered, order), rank = in_order(texts), np.empty(len(texts), np.int32)
    is_new = pc.binary_length(ordered).to_numpy() > 0
    is_new[1:] &= to_mask(pc.not_equal(ordered[1:], ordered[:-1]))
    rank[order] = np.cumsum(is_new) - 1
    return ordered if is_new.all() else ordered.filter(is_new), rank

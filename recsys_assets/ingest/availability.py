"""Which items the business rules reach. A rule that misses shows in no result, so runs say so."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import titles, to_mask
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.errors import examples
from recsys_assets.facts import Facts
from recsys_assets.ingest.parsing.listings import Listing


class Unavailable(NamedTuple):
    item: Array
    notes: list[str]  # on what each listing matches
    misses: list[str]  # those of the notes that tell of entries without a match

    def tables(self) -> tuple[Columns, dict]:
        return {"item": self.item}, {"note": self.notes}


def unavailable_items(items: pa.Table, listings: Sequence[Listing], facts: Facts) -> Unavailable:
    unavailable, notes, misses = np.zeros(len(items), bool), [], []
    for listing in listings:
        name, columns = listing.name, listing.columns
        # A row has done its job if any of its cells matches.
        matches = zip(*(_match(items, cells) for cells in columns), strict=True)
        barred, found = (np.any(marks, axis=0) for marks in matches)
        unavailable |= barred
        notes.append(f"{name} bars {barred.sum():,} item(s).")
        if len(missed := columns[0].filter(~found & to_mask(pc.not_equal(columns[0], "")))):
            some = examples(missed.to_pylist())
            notes[-1] += f" {len(missed):,} of its entries match nothing sold, such as {some}."
            misses.append(notes[-1])
    unavailable[facts.withdrawn] = True
    if facts.withdrawn:
        notes.append(
            f"{len(facts.withdrawn):,} item(s) are withdrawn in the catalogue, and so unavailable."
        )
    return Unavailable(np.flatnonzero(unavailable), notes, misses)


def _match(items: pa.Table, listed: pa.Array) -> tuple[Array, Array]:
    """Marks the items that are listed, and the entries that match. An entry that is no item's id
    may be one whose zeros a spreadsheet took, a name, or the title of several variants."""
    ids, names = (items[name].combine_chunks() for name in ("item_id", "item_name"))
    barred, found = to_mask(pc.is_in(ids, listed)), to_mask(pc.is_in(listed, ids))
    loose = ~found & to_mask(pc.not_equal(listed, ""))
    if loose.any():
        wanted = pc.utf8_lower(pc.utf8_ltrim(listed.filter(loose), "'"))
        for key in map(pc.utf8_lower, (ids, pc.utf8_ltrim(ids, "0"), names, titles(names))):
            barred |= to_mask(pc.is_in(key, wanted))
            found[loose] |= to_mask(pc.is_in(wanted, key))
    return barred, found

"""Which items the business rules reach. A rule that misses shows in no result, so runs say so."""

from collections import defaultdict
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.facts import Facts
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.files.sheet import Sheet
from recsys_assets.ingest.files.shopify import titles
from recsys_assets.ingest.listings import listings
from recsys_assets.settings import Settings


def unavailable_items(items: pa.Table, listed: pa.Array, facts: Facts) -> Columns:
    barred, _ = _match(items, listed)
    barred[facts.withdrawn] = True
    return {"item": np.flatnonzero(barred)}


def rule_notes(raw: RawFiles, items: pa.Table, facts: Facts, settings: Settings) -> list[str]:
    columns = defaultdict(list)
    for sheet in chain(*listings(raw, "unavailable", settings)):
        columns[sheet.name].append(sheet)
    notes = [_describe(items, sheets) for sheets in columns.values()]
    if facts.withdrawn:
        notes.append(f"{len(facts.withdrawn):,} archived or draft item(s) count as unavailable.")
    if settings.max_per_category and items["category"].null_count == len(items):
        notes.append("max_per_category has no effect, since no item has a category.")
    return notes


def _describe(items: pa.Table, columns: list[Sheet]) -> str:
    """A row has done its job if any of its cells matches."""
    cells = [sheet.text("item") for sheet in columns]
    barred, found = (np.any(m, 0) for m in zip(*(_match(items, c) for c in cells), strict=True))
    note = f"{columns[0].name} bars {barred.sum():,} item(s)."
    if len(missed := cells[0].filter(~found & to_mask(pc.not_equal(cells[0], "")))):
        examples = ", ".join(map(repr, missed[:5].to_pylist()))
        note += f" {len(missed):,} of its entries match nothing sold, such as {examples}."
    return note


def _match(items: pa.Table, listed: pa.Array) -> tuple[Array, Array]:
    """Marks the items that are listed, and the entries that match. An entry that is no item's id
    may be one whose zeros a spreadsheet took, a name, or the title of several variants."""
    ids, names = (items[name].combine_chunks() for name in ("item_id", "item_name"))
    barred, found = to_mask(pc.is_in(ids, listed)), to_mask(pc.is_in(listed, ids))
    loose = ~found & to_mask(pc.not_equal(listed, ""))
    if loose.any():
        wanted = pc.utf8_lower(listed.filter(loose))
        for key in map(pc.utf8_lower, (pc.utf8_ltrim(ids, "0"), names, titles(names))):
            barred |= to_mask(pc.is_in(key, wanted))
            found[loose] |= to_mask(pc.is_in(wanted, key))
    return barred, found

"""The files that list users to exclude and items to bar. Missing an entry does more harm than
matching too much, so every column of ids counts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.ingest.files import roles
from recsys_assets.ingest.files.parse import parse_file
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.settings import Settings

KINDS = {"excluded_users": roles.EXCLUDED_USERS, "unavailable": roles.UNAVAILABLE}


def listed_ids(raw: RawFiles, purpose: str, settings: Settings) -> pa.Array:
    kind, found = KINDS[purpose], []
    ((role, usual),) = kind.names.items()
    for path in raw.by_purpose[purpose]:
        first = parse_file(path, raw.name(path), kind, settings)
        columns = {roles.plain(name) for name in usual.split()} & set(first[0].header)
        unset = settings.model_copy(update={"columns": {}})
        others = [
            sheet
            for column in sorted(columns - {roles.plain(first[0].columns[role])})
            for sheet in parse_file(path, raw.name(path), kind.preferring(role, column), unset)
        ]
        found += [sheet.values[role] for sheet in first + others]
    ids = pa.chunked_array(found, pa.string()).combine_chunks()
    return ids.filter(pc.not_equal(ids, ""))


def unavailable_items(items: pa.Table, listed: pa.Array) -> pa.Table:
    return items.filter(_match(items, listed)[0]).select(["item"])


def rule_notes(raw: RawFiles, items: pa.Table, settings: Settings) -> list[str]:
    """What the business rules match, since a rule that misses shows in no other way."""
    notes = []
    if raw.by_purpose["unavailable"]:
        barred, missed = _match(items, listed_ids(raw, "unavailable", settings))
        notes.append(f"{raw.name(raw.by_purpose['unavailable'][0])} bars {barred.sum():,} item(s).")
        if len(missed):
            examples = ", ".join(map(repr, missed[:5].to_pylist()))
            notes[-1] += f" {len(missed):,} of its entries match nothing sold, such as {examples}."
    if settings.max_per_category and items["category"].null_count == len(items):
        notes.append("max_per_category has no effect, since no item has a category.")
    return notes


def _match(items: pa.Table, listed: pa.Array) -> tuple[Array, pa.Array]:
    """Marks the listed items, and gives the entries that match none. An entry that is no item's
    id may be one whose zeros a spreadsheet took, a name, or the title before a variant's dash."""
    ids, names = items["item_id"], items["item_name"]
    listed = listed.filter(pc.not_equal(listed, ""))
    barred = to_mask(pc.is_in(ids, listed))
    loose = listed.filter(pc.invert(pc.is_in(listed, ids.combine_chunks())))
    wanted, found = pc.utf8_lower(loose), np.zeros(len(loose), bool)
    titles = pc.replace_substring_regex(names, r"^(.*) - .*$", r"\1")
    for key in map(pc.utf8_lower, (pc.utf8_ltrim(ids, "0"), names, titles) if len(loose) else ()):
        barred = barred | to_mask(pc.is_in(key, wanted))
        found |= to_mask(pc.is_in(wanted, key.combine_chunks()))
    return barred, loose.filter(~found)

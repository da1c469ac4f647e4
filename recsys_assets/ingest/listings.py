"""The files that list users to exclude and items to bar. Missing an entry does more harm than
matching too much, so every column of ids counts."""

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.ingest import roles
from recsys_assets.ingest.parse import parse_file
from recsys_assets.ingest.raw_files import RawFiles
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
    """An entry that is no item's id may be a name, or an id whose zeros a spreadsheet took."""
    ids = items["item_id"]
    loose = listed.filter(pc.invert(pc.is_in(listed, ids.combine_chunks())))
    unpadded = pc.is_in(pc.utf8_ltrim(ids, "0"), loose)
    barred = pc.or_(pc.is_in(ids, listed), pc.or_(unpadded, pc.is_in(items["item_name"], loose)))
    return items.filter(barred).select(["item"])

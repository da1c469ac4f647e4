"""The files that list users to exclude and items to bar. Missing an entry does more harm than
matching too much, so every column of ids counts."""

from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.ingest.files import roles
from recsys_assets.ingest.files.parse import parse_file
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.settings import Settings

KINDS = {"excluded_users": roles.EXCLUDED_USERS, "unavailable": roles.UNAVAILABLE}
Listings = dict[str, list[pa.Array]]  # by sheet: each of its columns of ids, the main one first


def read_listings(raw: RawFiles, purpose: str, settings: Settings) -> Listings:
    kind, found = KINDS[purpose], Listings()
    (role,) = kind.names
    unset = settings.model_copy(update={"columns": {}})
    for path in raw.by_purpose[purpose]:
        sheets = parse_file(path, raw.name(path), kind, settings)
        columns = set(map(roles.plain, kind.names[role].split())) & set(sheets[0].header)
        for column in sorted(columns - {roles.plain(sheets[0].columns[role])}):
            sheets += parse_file(path, raw.name(path), kind.preferring(role, column), unset)
        for sheet in sheets:
            found.setdefault(sheet.name, []).append(sheet.text(role))
    return found


def listed_ids(listings: Listings) -> pa.Array:
    ids = pa.chunked_array(chain(*listings.values()), pa.string()).unique()
    return ids.filter(pc.not_equal(ids, ""))

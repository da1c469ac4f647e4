"""The files that list users to exclude and items to bar. Missing an entry does more harm than
matching too much, so every column of ids counts."""

from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.ingest.files import roles
from recsys_assets.ingest.files.parse import parse_file
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.files.sheet import Sheet
from recsys_assets.settings import Settings

KINDS = {"excluded_users": roles.EXCLUDED_USERS, "unavailable": roles.UNAVAILABLE}
ROLES = {"excluded_users": "user", "unavailable": "item"}


def listed_ids(raw: RawFiles, purpose: str, settings: Settings) -> pa.Array:
    found = [sheet.values[ROLES[purpose]] for sheet in chain(*listings(raw, purpose, settings))]
    ids = pa.chunked_array(found, pa.string()).combine_chunks()
    return ids.filter(pc.not_equal(ids, ""))


def listings(raw: RawFiles, purpose: str, settings: Settings) -> Iterator[list[Sheet]]:
    """For each file: a sheet for each of its columns of ids, the main one first."""
    kind, role = KINDS[purpose], ROLES[purpose]
    unset = settings.model_copy(update={"columns": {}})
    for path in raw.by_purpose[purpose]:
        sheets = parse_file(path, raw.name(path), kind, settings)
        columns = set(map(roles.plain, kind.names[role].split())) & set(sheets[0].header)
        for column in sorted(columns - {roles.plain(sheets[0].columns[role])}):
            sheets += parse_file(path, raw.name(path), kind.preferring(role, column), unset)
        yield sheets

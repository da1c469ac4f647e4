"""The steps that read raw/. Unlike the methods' steps, they are given the folder."""

from typing import Annotated

import numpy as np
import pyarrow as pa

from recsys_assets.compute.kernel import Columns
from recsys_assets.errors import InputError
from recsys_assets.facts import Facts
from recsys_assets.ingest import assemble, guards
from recsys_assets.ingest.attributes import cells_of
from recsys_assets.ingest.availability import unavailable_items
from recsys_assets.ingest.dated.dates import today
from recsys_assets.ingest.files import roles
from recsys_assets.ingest.files.cache import SheetCache
from recsys_assets.ingest.files.listings import read_listings
from recsys_assets.ingest.files.parse import parse_file
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.reading import read_log
from recsys_assets.settings import Settings
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import PerShard, step
from recsys_assets.storage import tables as t
from recsys_assets.storage.folder import Folder, digest_of
from recsys_assets.storage.store import stored_facts

FileSettings = Annotated[Settings, Only("columns", "encoding")]
LogSettings = Annotated[
    Settings,
    Only(
        "columns", "encoding", "as_of", "date_order", "decimal", "timezone", "ignore_items",
        "void_statuses", "min_buyers", "shards", "allow_shrink",
    ),
]  # fmt: skip


def _log_files(folder: Folder, settings: Settings, facts: Facts | None) -> str:
    """Rows dated after today are left out, so while there are any, a new day is a change too."""
    seen_until = min(today(settings), facts.latest_raw_day) if facts else None
    return digest_of(RawFiles(folder).fingerprint(*RawFiles.LOG_PURPOSES), seen_until)


def _unavailable_files(folder: Folder, settings: Settings, facts: Facts | None) -> str:
    return RawFiles(folder).fingerprint("unavailable")


@step(t.PURCHASES, t.ORDERS, t.USERS, t.ITEMS, t.FACTS, fingerprint=_log_files)
def ingest(*, settings: LogSettings, folder: Folder) -> tuple[PerShard, pa.Table, pa.Table]:
    """Reads raw/, parsing only new and changed files, and leaves out what is no purchase."""
    log = read_log(cache := SheetCache(RawFiles(folder), settings))
    if not settings.allow_shrink:
        guards.refuse_shrunken(log.facts, stored_facts(folder))
    cache.prune()
    return assemble.tables(log, settings.shards)


@step(t.UNAVAILABLE, t.RULE_NOTES, fingerprint=_unavailable_files)
def unavailable(
    items: Annotated[pa.Table, Only("item_id", "item_name")],
    facts: Facts,
    *,
    settings: FileSettings,
    folder: Folder,
) -> tuple[Columns, dict]:
    """The items in raw/unavailable.csv, and those that Shopify's products export has as archived
    or draft. No model depends on it."""
    return unavailable_items(items, read_listings(RawFiles(folder), "unavailable", settings), facts)


@step(t.ITEM_DETAILS)
def item_details(
    items: pa.Table, *, wide_columns: tuple[str, ...], settings: FileSettings, folder: Folder
) -> pa.Table:
    """The item columns that the setting `wide_columns` passes through to the wide export."""
    raw, parts = RawFiles(folder), [t.ITEM_DETAILS.empty()]
    for column in dict.fromkeys(wide_columns):
        if column in items.column_names:
            value = items[column].cast(pa.string())
        elif paths := raw.by_purpose["items"]:
            names = {"item": roles.ITEMS.names["item"], column: roles.plain(column)}
            kind = roles.FileKind("", names | {"family": "handle"}, ("item", column))
            sheet = parse_file(paths[0], raw.name(paths[0]), kind, settings)[0]
            value = cells_of(sheet, "item", items["item_id"], column)
        else:
            raise InputError(f"wide_columns names '{column}', but raw/ has no items file.")
        cells = {"item": items["item"], "column": np.full(len(items), column), "value": value}
        parts.append(t.ITEM_DETAILS.conform(cells))
    return pa.concat_tables(parts).sort_by("item")

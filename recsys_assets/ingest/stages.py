"""The stages that read raw/, and the daily sales that several goals start from."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute.sums import add_up
from recsys_assets.errors import InputError
from recsys_assets.exports.erasure import erase_users
from recsys_assets.ingest import assemble, guards
from recsys_assets.ingest.attributes import cells_of
from recsys_assets.ingest.availability import unavailable_items
from recsys_assets.ingest.files import roles
from recsys_assets.ingest.files.cache import SheetCache
from recsys_assets.ingest.files.parse import parse_file
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.listings import listed_ids
from recsys_assets.ingest.reading import LOG_SETTINGS, log_fingerprint, read_log, stored_facts
from recsys_assets.ingest.sales import sales_by_day
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.stage import stage
from recsys_assets.settings import Settings
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.tables import (
    DAILY_SALES,
    FACTS,
    ITEM_DETAILS,
    ITEMS,
    ORDERS,
    PURCHASES,
    UNAVAILABLE,
    USERS,
)


def _log_source(folder: Folder, settings: Settings) -> str:
    return log_fingerprint(RawFiles(folder), settings, stored_facts(folder))


def _unavailable_source(folder: Folder, settings: Settings) -> str:
    return RawFiles(folder).fingerprint("unavailable")


@stage(PURCHASES, ORDERS, USERS, ITEMS, FACTS, settings=LOG_SETTINGS, source=_log_source)
def ingest(ctx: Context) -> None:
    """Reads raw/, parsing only new and changed files, and leaves out what is no purchase."""
    store = ctx.folder_store
    cache, before = SheetCache(RawFiles(store.folder), ctx.settings), stored_facts(store.folder)
    source = cache.raw.fingerprint(*RawFiles.LOG_PURPOSES)
    log = read_log(cache)
    if not store.settings.allow_shrink:
        guards.refuse_shrunken(log.facts, before)
    if RawFiles(store.folder).fingerprint(*RawFiles.LOG_PURPOSES) != source:
        raise InputError("A file in raw/ changed while it was read. Run again once it is complete.")
    cache.prune()
    if len(cache.excluded) and (before is None or before.exclusions != log.facts.exclusions):
        erase_users(store.folder, cache.excluded)
    store.set_source("ingest", log_fingerprint(cache.raw, ctx.settings, log.facts))
    assemble.write_tables(ctx, log)


@stage(UNAVAILABLE, reads=[ITEMS], settings=["columns", "encoding"], source=_unavailable_source)
def unavailable(ctx: Context) -> None:
    """The items in raw/unavailable.csv, and those that Shopify's products export has as archived
    or draft. No model depends on it."""
    raw = RawFiles(ctx.folder_store.folder)
    ctx.folder_store.set_source("unavailable", raw.fingerprint("unavailable"))
    listed = listed_ids(raw, "unavailable", ctx.settings)
    ctx.write(UNAVAILABLE, unavailable_items(ctx.read(ITEMS), listed, ctx.facts))


@stage(ITEM_DETAILS, reads=[ITEMS], settings=["wide_columns", "columns", "encoding"])
def item_details(ctx: Context) -> None:
    """The item columns that the setting `wide_columns` passes through to the wide export."""
    items, raw = ctx.read(ITEMS), RawFiles(ctx.folder_store.folder)
    parts = [ITEM_DETAILS.empty()]
    for column in dict.fromkeys(ctx.settings.wide_columns):
        if column in items.column_names:
            value = items[column].cast(pa.string())
        elif paths := raw.by_purpose["items"]:
            names = {"item": roles.ITEMS.names["item"], column: roles.plain(column)}
            kind = roles.FileKind("", names | {"family": "handle"}, ("item", column))
            sheet = parse_file(paths[0], raw.name(paths[0]), kind, ctx.settings)[0]
            value = cells_of(sheet, "item", items["item_id"], column)
        else:
            raise InputError(f"wide_columns names '{column}', but raw/ has no items file.")
        cells = {"item": items["item"], "column": np.full(len(items), column), "value": value}
        parts.append(ITEM_DETAILS.conform(cells))
    ctx.write(ITEM_DETAILS, pa.concat_tables(parts).sort_by("item"))


def _shard_sales(ctx: Context) -> pa.Table:
    return sales_by_day(ctx.arrays(PURCHASES, ["item", "day", "units", "price"]))


@stage(DAILY_SALES, reads=[PURCHASES], needs_dates=True)
def daily_sales(ctx: Context) -> None:
    """Sales per item and day, guests included."""
    ctx.write(DAILY_SALES, add_up(ctx.map(_shard_sales), ["item", "day"], ctx.device))

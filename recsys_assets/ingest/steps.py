"""The steps that read raw/. Unlike the methods' steps, they are given the folder."""

from functools import partial
from typing import Annotated

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.workers import Workers
from recsys_assets.facts import Facts
from recsys_assets.ingest import assemble, guards
from recsys_assets.ingest.availability import unavailable_items
from recsys_assets.ingest.details import detail_cells
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.parsing.listings import UNAVAILABLE, read_listings
from recsys_assets.ingest.parsing.parse import PARSE_SETTINGS
from recsys_assets.ingest.reading import open_cache, read_log
from recsys_assets.ingest.sheets.dates import today
from recsys_assets.ingest.summary import Summary
from recsys_assets.ingest.supply import building
from recsys_assets.ingest.supply.reading import supply_files
from recsys_assets.settings import Settings
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import PerShard, step
from recsys_assets.storage import additions, bundle
from recsys_assets.storage import tables as t
from recsys_assets.storage.folder import Folder, digest_of
from recsys_assets.storage.folder_store import are_whole, asset_path, stored_facts
from recsys_assets.storage.lazy import LazyTable

FileSettings = Annotated[Settings, Only(*PARSE_SETTINGS)]
LogSettings = Annotated[
    Settings,
    Only(
        *PARSE_SETTINGS, "as_of", "date_order", "overlap", "ignore_items", "sale_statuses",
        "void_statuses", "min_buyers", "shards", "allow_shrink",
    ),
]  # fmt: skip
SupplySettings = Annotated[Settings, Only(*PARSE_SETTINGS, "date_order", "lead_time_days")]
# For runs in memory: what the steps `supply` and `unavailable` give without any file.
NO_SUPPLY = tuple(table.empty() for table in building.TABLES)
ALL_AVAILABLE: tuple[dict, dict] = ({"item": []}, {"note": []})


def _log_files(folder: Folder, settings: Settings, facts: Facts | None) -> str:
    """Rows dated after today are left out, so while there are any, a new day is a change too."""
    seen_until = min(today(settings), facts.latest_raw_day) if facts else None
    raw = RawFiles(folder)
    return digest_of(raw.fingerprint(raw.of_log), seen_until)


def _unavailable_files(folder: Folder, settings: Settings, facts: Facts | None) -> str:
    raw = RawFiles(folder)
    return raw.fingerprint(raw.unavailable)


def _supply_files(folder: Folder, settings: Settings, facts: Facts | None) -> str:
    raw = RawFiles(folder)
    return raw.fingerprint(raw.of_supply)


@step(t.PURCHASES, t.ORDERS, t.USERS, t.ITEMS, t.FACTS, fingerprint=_log_files)
def ingest(
    *, settings: LogSettings, folder: Folder, workers: Workers
) -> tuple[PerShard, pa.Table, pa.Table]:
    """Reads raw/, parsing only new and changed files, and leaves out what is no purchase. If the
    new files only add later days, the stored rows stay, and theirs are added."""
    before, cache = stored_facts(folder), open_cache(folder, settings, workers)
    log = read_log(cache, _stored_summary(folder, before))
    if not settings.allow_shrink:
        guards.refuse_shrunken(log.facts, before)
    if log.facts.has_dates and log.summary.is_complete:
        log.facts.summary = log.summary.save(folder).name
    cache.prune(folder.cache / log.facts.summary)
    stored = partial(_stored_orders, folder, log.pieces)
    return assemble.tables(log, workers, stored if log.summary.earlier else None)


def _stored_summary(folder: Folder, facts: Facts | None) -> Summary | None:
    """If the last ingest finished, and left one that is still true of its files."""
    is_there = facts and facts.summary and bundle.is_whole(path := folder.cache / facts.summary)
    return Summary.load(path) if is_there and are_whole(folder, ingest.writes) else None


def _stored_orders(folder: Folder, pieces: int, number: int) -> Columns:
    path = asset_path(folder, t.PURCHASES, *divmod(number, pieces))
    return arrays(additions.as_stored(path, ["user_key", "order_number"]))


@step(t.UNAVAILABLE, t.RULE_NOTES, fingerprint=_unavailable_files)
def unavailable(
    items: Annotated[pa.Table, Only("item_id", "item_name")],
    facts: Facts,
    *,
    settings: FileSettings,
    folder: Folder,
) -> tuple[Columns, dict]:
    """The items in raw/unavailable.csv, and those that a shop system's products export has as
    not on sale. No model depends on it."""
    listings = read_listings(RawFiles(folder).unavailable, UNAVAILABLE, settings)
    return unavailable_items(items, listings, facts).tables()


@step(*building.TABLES, fingerprint=_supply_files)
def supply(
    purchases: LazyTable,
    items: Annotated[pa.Table, Only("item_id", "item_name")],
    facts: Facts,
    *,
    settings: SupplySettings,
    folder: Folder,
) -> tuple[pa.Table, ...]:
    """The stock, the deliveries on their way, stockouts and promotions, as far as raw/ has them."""
    if not facts.has_dates:
        return NO_SUPPLY
    sheets = supply_files(RawFiles(folder), items, facts, settings)
    return building.supply_tables(sheets, purchases, items, facts, settings)


@step(t.ITEM_DETAILS)
def item_details(
    items: pa.Table,
    facts: Facts,
    *,
    wide_columns: tuple[str, ...],
    settings: FileSettings,
    folder: Folder,
) -> pa.Table:
    """The item columns that the setting `wide_columns` passes through to the wide export."""
    parts = [t.ITEM_DETAILS.empty()]
    for column in dict.fromkeys(wide_columns):
        if column in items.column_names and items[column].type == pa.string():
            value = items[column]
        else:
            value = detail_cells(column, items, facts, RawFiles(folder), settings)
        cells = {"item": items["item"], "column": np.full(len(items), column), "value": value}
        parts.append(t.ITEM_DETAILS.conform(cells))
    return pa.concat_tables(parts).sort_by("item")

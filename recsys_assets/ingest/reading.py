"""Reads raw/ in whichever layout it has, and says when it has to be read again."""

from recsys_assets.facts import Facts
from recsys_assets.ingest import assemble, dated_files, guards
from recsys_assets.ingest.cache import SheetCache
from recsys_assets.ingest.dated_log import read_dated_log
from recsys_assets.ingest.dates import today
from recsys_assets.ingest.instacart import read_instacart
from recsys_assets.ingest.log import Log
from recsys_assets.ingest.raw_files import RawFiles
from recsys_assets.pipeline.stage import UNDATED
from recsys_assets.settings import Settings
from recsys_assets.storage.folder import Folder, digest_of
from recsys_assets.storage.store import stored_rows
from recsys_assets.storage.tables import FACTS

LOG_SETTINGS = (
    "columns", "as_of", "date_order", "decimal", "encoding", "timezone", "ignore_items",
    "void_statuses", "min_buyers", "shards",
)  # fmt: skip


def read_log(cache: SheetCache) -> Log:
    if cache.raw.is_instacart:
        log = read_instacart(cache)
    else:
        log = read_dated_log(*dated_files.gather(cache), cache.settings)
    log.facts.warn("files_usable", cache.raw.warnings())
    log.facts.exclusions = cache.raw.fingerprint("excluded_users")
    return inspect(log)


def inspect(log: Log) -> Log:
    log = assemble.count(log)
    guards.refuse_huge_user(log)
    log.facts.warn("last_week_volume", guards.volume_warnings(log))
    log.facts.notes += guards.fee_notes(log)
    return log


def log_fingerprint(raw: RawFiles, settings: Settings, facts: Facts | None) -> str:
    """Rows dated after today are left out, so while there are any, a new day is a change too."""
    seen_until = min(today(settings), facts.latest_raw_day) if facts else None
    return (UNDATED if raw.is_instacart else "") + digest_of(
        raw.fingerprint(*raw.LOG_PURPOSES), seen_until
    )


def stored_facts(folder: Folder) -> Facts | None:
    rows = stored_rows(folder, FACTS)
    return Facts.model_validate_json(rows[0]["json"]) if rows else None

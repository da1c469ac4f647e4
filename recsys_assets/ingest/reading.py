"""Reads raw/ in whichever layout it has, or data frames in its place."""

import pandas as pd

from recsys_assets.compute.kernel import loading_meanwhile
from recsys_assets.facts import Facts
from recsys_assets.ingest import assemble, guards
from recsys_assets.ingest.dated import gathering
from recsys_assets.ingest.dated.building import Sources, read_dated_log
from recsys_assets.ingest.dated.dates import read_dates
from recsys_assets.ingest.dated.snapshots import Export
from recsys_assets.ingest.files import roles
from recsys_assets.ingest.files.cache import SheetCache
from recsys_assets.ingest.files.formats import frame_grid
from recsys_assets.ingest.files.parse import parse_grid
from recsys_assets.ingest.files.sheet import Sheet
from recsys_assets.ingest.instacart import read_instacart
from recsys_assets.ingest.log import Log
from recsys_assets.settings import Settings


def read_log(cache: SheetCache) -> Log:
    with loading_meanwhile():
        if cache.raw.is_instacart:
            log = read_instacart(cache)
        else:
            log = read_dated_log(*gathering.gather(cache), cache.settings)
    log.facts.warn("files_usable", cache.raw.warnings())
    if len(cache.excluded) and "excluded user" not in log.facts.left_out:
        log.facts.notes.append(
            f"None of the {len(cache.excluded):,} excluded ids has a purchase. If that is a "
            "surprise, check that they are of the kind in the log's user column."
        )
    log.facts.exclusions = cache.raw.fingerprint("excluded_users")
    return _inspect(log)


def read_frames(
    purchases: pd.DataFrame,
    items: pd.DataFrame | None,
    users: pd.DataFrame | None,
    settings: Settings,
) -> Log:
    def sheets(frame: pd.DataFrame | None, name: str, kind: roles.FileKind) -> list[Sheet]:
        return [] if frame is None else [parse_grid(frame_grid(frame, name), kind, settings)]

    logs, profiles = sheets(purchases, "purchases", roles.LOG), sheets(users, "users", roles.USERS)
    exports = list(map(Export, logs, read_dates(logs, settings)))
    sources = Sources(exports, sheets(items, "items", roles.ITEMS), profiles, profiles)
    facts = Facts(layout="data frame", files=[logs[0].facts(roles.LOG.label)])
    return _inspect(read_dated_log(sources, facts, settings))


def _inspect(log: Log) -> Log:
    log = assemble.count(log)
    guards.refuse_huge_user(log)
    log.facts.warn("last_week_volume", guards.volume_warnings(log))
    log.facts.notes += guards.fee_notes(log)
    return log

"""Reads raw/ in whichever layout it has, or data frames in its place."""

from contextlib import suppress

import pandas as pd

from recsys_assets.compute.kernel import loading_meanwhile
from recsys_assets.errors import InputError
from recsys_assets.facts import Facts
from recsys_assets.ingest import assemble, guards, instacart
from recsys_assets.ingest.columns import kinds
from recsys_assets.ingest.columns.heading import Heading
from recsys_assets.ingest.dated.building import read_dated_log
from recsys_assets.ingest.dated.gathering import Gathering
from recsys_assets.ingest.files.formats import frame_grid
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.log import Log
from recsys_assets.ingest.parsing.cache import SheetCache
from recsys_assets.ingest.parsing.exclusions import Exclusions
from recsys_assets.ingest.parsing.parse import chosen_columns, parse_file, parse_table
from recsys_assets.settings import Settings
from recsys_assets.storage.folder import Folder


def open_cache(folder: Folder, settings: Settings) -> SheetCache:
    raw = RawFiles(folder)
    return SheetCache(
        raw, settings, instacart.parse_own_file if instacart.is_in(raw) else parse_file
    )


def find_excluded(folder: Folder, settings: Settings) -> tuple[Exclusions, str]:
    """With their other ids, as far as raw/ can be read, and their digest. Ingest will report what
    cannot be read."""
    cache = open_cache(folder, settings)
    if cache.exclusions and not instacart.is_in(cache.raw):
        with suppress(InputError):
            Gathering(cache).load()
    return cache.exclusions, cache.exclusions_digest()


def read_log(cache: SheetCache) -> Log:
    with loading_meanwhile():
        is_instacart = instacart.is_in(cache.raw)
        log = instacart.read_instacart(cache) if is_instacart else Gathering(cache).read_log()
    log.facts.notes += cache.exclusions.notes()
    log.facts.exclusions = cache.exclusions_digest()
    return _inspect(log)


def read_frames(
    purchases: pd.DataFrame,
    items: pd.DataFrame | None,
    users: pd.DataFrame | None,
    settings: Settings,
) -> Log:
    frames = {"purchases": purchases, "items": items, "users": users}
    sheets = [
        parse_table(
            Heading(frame_grid(frame, name), chosen_columns(settings)),
            kinds.BY_WORD[name],
            settings,
        )
        for name, frame in frames.items()
        if frame is not None
    ]
    return _inspect(read_dated_log(sheets, Facts(layout="data frame"), settings)[0])


def _inspect(log: Log) -> Log:
    log = assemble.count(log)
    guards.refuse_huge_user(log)
    log.facts.warn("last_week_volume", guards.volume_warnings(log))
    log.facts.notes += guards.fee_notes(log)
    return log

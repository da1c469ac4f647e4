"""Reads raw/ in whichever layout it has, or data frames in its place."""

from contextlib import suppress

from recsys_assets.compute.code import code_version
from recsys_assets.compute.kernel import loading_meanwhile
from recsys_assets.compute.spill import Spill
from recsys_assets.compute.workers import Workers
from recsys_assets.errors import InputError
from recsys_assets.facts import Facts
from recsys_assets.ingest import assemble, guards, instacart
from recsys_assets.ingest.columns import kinds
from recsys_assets.ingest.columns.heading import Heading
from recsys_assets.ingest.dated.building import read_dated_log
from recsys_assets.ingest.dated.gathering import Gathering
from recsys_assets.ingest.files.formats import AnyFrame, frame_grid
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.log import Log
from recsys_assets.ingest.parsing.cache import SheetCache
from recsys_assets.ingest.parsing.exclusions import Exclusions
from recsys_assets.ingest.parsing.parse import chosen_columns, parse_file, parse_table
from recsys_assets.ingest.summary import CannotExtendError, Summary
from recsys_assets.settings import UNSTAMPED, Settings
from recsys_assets.storage.folder import Folder


def open_cache(folder: Folder, settings: Settings, workers: Workers | None = None) -> SheetCache:
    raw = RawFiles(folder)
    parse = instacart.parse_own_file if instacart.is_in(raw) else parse_file
    return SheetCache(raw, settings, parse, workers or Workers())


def find_excluded(folder: Folder, settings: Settings, workers: Workers) -> tuple[Exclusions, str]:
    """With their other ids, as far as raw/ can be read, and their digest. Ingest will report what
    cannot be read."""
    cache = open_cache(folder, settings, workers)
    if cache.exclusions and not instacart.is_in(cache.raw):
        with suppress(InputError):
            Gathering(cache).load()
    return cache.exclusions, cache.exclusions_digest()


def read_log(cache: SheetCache, stored: Summary | None = None) -> Log:
    """With a summary of the `stored` rows, it has only the new lines, if those add to them."""
    if stored:
        with suppress(CannotExtendError, InputError):  # whose message should be of the whole log
            return _read_files(cache, Summary(stored))
    return _read_files(cache, Summary())


def _read_files(cache: SheetCache, summary: Summary) -> Log:
    chosen = {name: value for name, value in vars(cache.settings).items() if name not in UNSTAMPED}
    summary.decide("how", code_version(__name__, assemble.__name__), chosen)
    with loading_meanwhile():
        is_instacart = instacart.is_in(cache.raw)
        summary.require(not is_instacart)
        log = (
            instacart.read_instacart(cache) if is_instacart else Gathering(cache).read_log(summary)
        )
    log.facts.notes += cache.exclusions.notes()
    log.facts.exclusions = cache.exclusions_digest()
    return _inspect(log)


def read_frames(
    purchases: AnyFrame,
    items: AnyFrame | None,
    users: AnyFrame | None,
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
    log, _ = read_dated_log(sheets, Facts(layout="data frame"), settings, Summary(), Spill())
    return _inspect(log)


def _inspect(log: Log) -> Log:
    guards.refuse_huge_user(log)
    log.facts.warn("last_week_volume", guards.volume_warnings(log))
    log.facts.notes += guards.fee_notes(log)
    return log

"""Gathers a dated log's files from raw/, without loading again those that are wholly superseded."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from recsys_assets.compute.code import code_version
from recsys_assets.facts import Facts, FileFacts
from recsys_assets.ingest.dated import snapshots
from recsys_assets.ingest.dated.building import Sources
from recsys_assets.ingest.dated.dates import read_dates, today
from recsys_assets.ingest.dated.snapshots import SUPERSEDED, Export
from recsys_assets.ingest.files import roles
from recsys_assets.ingest.files.cache import SheetCache
from recsys_assets.ingest.files.raw_files import stem
from recsys_assets.ingest.files.sheet import Sheet
from recsys_assets.storage.folder import digest_of, read_record

EXTRAS = {"items": roles.ITEMS, "wanted_users": roles.WANTED_USERS}


def gather(cache: SheetCache) -> tuple[Sources, Facts]:
    raw, settings = cache.raw, cache.settings
    how = (code_version(__name__), settings.columns, settings.date_order, settings.timezone)
    keys = {path: digest_of(raw.name(path), raw.digest(path), how) for path in raw.require_log()}
    record = raw.folder.cache / "superseded.json"
    present = set(keys.values())
    superseded = {
        key: entry for key, entry in read_record(record).items() if {key, *entry["by"]} <= present
    }

    files = [(path, roles.LOG) for path, key in keys.items() if key not in superseded]
    files += [(path, kind) for purpose, kind in EXTRAS.items() for path in raw.by_purpose[purpose]]
    loaded = list(zip(files, cache.load(*files), strict=True))
    path_of = {sheet: path for (path, _), sheets in loaded for sheet in sheets}

    def sheets_of(wanted: roles.FileKind) -> list[Sheet]:
        return [sheet for (_, kind), sheets in loaded if kind is wanted for sheet in sheets]

    logs = sheets_of(roles.LOG)
    exports = list(map(Export, logs, read_dates(logs, settings)))
    snapshots.resolve(exports, today(settings))
    for path in {path_of[export.sheet] for export in exports}:
        own = [export for export in exports if path_of[export.sheet] == path]
        if all(export.is_wholly_superseded for export in own):
            later = sorted(
                {keys[path_of[by.sheet]] for export in own for by in export.superseded_by}
            )
            superseded[keys[path]] = {"by": later, "rows": sum(e.sheet.rows for e in own)}
    raw.folder.write_record(record, superseded)
    exports = [export for export in exports if not export.is_wholly_superseded]
    needed = {raw.digest(path_of[export.sheet]) for export in exports}
    for path in keys:
        if raw.digest(path) not in needed:
            cache.release(path, roles.LOG)

    facts = _describe(exports, keys)
    facts.files += [s.facts(kind.label) for kind in EXTRAS.values() for s in sheets_of(kind)]
    for path, key in keys.items():
        if key in superseded:
            count = superseded[key]["rows"]
            facts.files.append(FileFacts(name=raw.name(path), use=SUPERSEDED, rows=count))
            facts.left_out[SUPERSEDED] = facts.left_out.get(SUPERSEDED, 0) + count
    # A customer list may have both numbers and e-mail addresses; take what the log goes by.
    by_user = roles.USERS.preferring("user", logs[-1].columns["user"])
    profiles = list(chain(*cache.load(*((path, by_user) for path in raw.by_purpose["users"]))))
    facts.files += [sheet.facts(by_user.label) for sheet in profiles]
    wanted = sheets_of(roles.WANTED_USERS)
    if facts.list_shape == "long":  # Kaggle's customers.csv only describes; a shop's also lists
        wanted += profiles
    return Sources(exports, sheets_of(roles.ITEMS), profiles, wanted), facts


def _describe(exports: list[Export], paths: Iterable[Path]) -> Facts:
    files = [export.sheet.facts(roles.LOG.label) for export in exports]
    kaggle_dates = any(roles.plain(file.columns["date"]) == "tdat" for file in files)
    if kaggle_dates and "transactions_train" in map(stem, paths):
        return Facts(layout="H&M", list_shape="kaggle", files=files)
    systems = sorted({export.sheet.export or "purchase log" for export in exports})
    return Facts(layout=", ".join(systems), files=files)

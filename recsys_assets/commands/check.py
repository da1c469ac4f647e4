"""`recsys check`."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa

from recsys_assets.commands.terminal import say, show_facts, show_table
from recsys_assets.compute.threads import use_threads
from recsys_assets.deliver.sink import require_writable
from recsys_assets.errors import InputError
from recsys_assets.facts import FileFacts
from recsys_assets.goals import GOALS
from recsys_assets.ingest import guards
from recsys_assets.ingest.availability import unavailable_items
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.files.text import WINDOWS
from recsys_assets.ingest.log import Log
from recsys_assets.ingest.parsing.listings import UNAVAILABLE, read_listings
from recsys_assets.ingest.reading import open_cache, read_log
from recsys_assets.ingest.rows import Rows
from recsys_assets.ingest.steps import NO_SUPPLY
from recsys_assets.ingest.supply import building
from recsys_assets.ingest.supply.reading import supply_files
from recsys_assets.methods.named.categories import allowed_items
from recsys_assets.settings import Settings, load_settings
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.folder_store import stored_facts
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.tables import SUPPLY_NOTES

MOST_ALIKE = 10


def check_raw(data: Path | None, overrides: Sequence[str]) -> None:
    folder = Folder(data)
    settings = load_settings(folder.path, overrides)
    use_threads(settings.threads)
    with folder.locked(say):  # what is parsed here is cached for the next run
        (raw := RawFiles(folder)).pull(raw.every, settings.timezone)
        log = read_log(cache := open_cache(folder, settings))
        listings = read_listings(cache.raw.unavailable, UNAVAILABLE, settings)
        supplied = _supply(log, cache.raw, settings)
    facts = log.facts
    show_table(("File", "Used for", "Rows", "Columns"), _file_rows(facts.files))
    say()
    notes = unavailable_items(log.items, listings, facts).notes
    show_facts(facts, notes + supplied[SUPPLY_NOTES.name].read()["note"].to_pylist(), settings)
    lacking = {
        name: goal.lack(facts.has_dates, supplied.__getitem__, settings)
        for name, goal in GOALS.items()
    }
    say("Goals: " + ", ".join(name for name, lack in lacking.items() if not lack))
    for lack in dict.fromkeys(filter(None, lacking.values())):
        say(f"Not possible without {lack}: {', '.join(n for n in lacking if lacking[n] == lack)}")
    for name, recipe in settings.lists.items():
        allowed_items(name, recipe, log.items)  # which refuses an unknown category
    if settings.sink:
        require_writable(settings.sink)
        say("The sink's database can be written to.")
    if not settings.allow_shrink:
        guards.refuse_shrunken(facts, stored_facts(folder))
    if problem := guards.refusal(facts, settings):
        raise InputError(problem)


def _supply(log: Log, raw: RawFiles, settings: Settings) -> dict[str, LazyTable]:
    def purchases(rows: Rows, columns: Sequence[str] | None, where: object) -> pa.Table:
        return pa.table(
            {name: rows.get(name, 1 if name == "units" else -1).copy() for name in columns or ()}
        )

    tables = NO_SUPPLY
    if log.facts.has_dates:
        sheets = supply_files(raw, log.items, log.facts, settings)
        lines = LazyTable(tuple(partial(purchases, rows) for rows in log.lines), is_sharded=True)
        tables = building.supply_tables(sheets, lines, log.items, log.facts, settings)
    return {
        table.name: LazyTable.of(rows) for table, rows in zip(building.TABLES, tables, strict=True)
    }


def _file_rows(files: Sequence[FileFacts]) -> Iterator[tuple[str, ...]]:
    """Many files that are read alike share a row."""
    groups: dict[tuple[str, str], list[FileFacts]] = {}
    for file in files:
        use = file.use + ", read as Windows-1252" * (file.encoding == WINDOWS)
        columns = ", ".join(f"{role}: {column}" for role, column in file.columns.items())
        groups.setdefault((use, columns), []).append(file)
    for (use, columns), alike in groups.items():
        if len(alike) > MOST_ALIKE:
            names = f"{len(alike):,} files, {alike[0].name} to {alike[-1].name}"
            yield names, use, f"{sum(file.rows for file in alike):,}", columns
        else:
            yield from ((file.name, use, f"{file.rows:,}", columns) for file in alike)

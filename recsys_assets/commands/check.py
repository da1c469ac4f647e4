"""`recsys check`."""

from collections.abc import Sequence
from pathlib import Path

from recsys_assets.commands.terminal import say, show_facts, show_table
from recsys_assets.compute.threads import use_threads
from recsys_assets.errors import InputError
from recsys_assets.goals import GOALS
from recsys_assets.ingest import guards
from recsys_assets.ingest.availability import unavailable_items
from recsys_assets.ingest.files.cache import SheetCache
from recsys_assets.ingest.files.listings import read_listings
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.reading import read_log
from recsys_assets.settings import load_settings
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.store import stored_facts


def check_raw(data: Path | None, overrides: Sequence[str]) -> None:
    folder = Folder(data)
    settings = load_settings(folder.path, overrides)
    use_threads(settings.threads)
    with folder.locked(say):  # what is parsed here is cached for the next run
        log = read_log(SheetCache(raw := RawFiles(folder), settings))
    facts = log.facts
    show_table(
        ("File", "Used for", "Rows", "Columns"),
        (
            (f.name, f.use, f"{f.rows:,}", ", ".join(f"{r}: {c}" for r, c in f.columns.items()))
            for f in facts.files
        ),
    )
    say()
    _, rules = unavailable_items(log.items, read_listings(raw, "unavailable", settings), facts)
    show_facts(facts, rules["note"], settings)
    needs_dates = (
        []
        if facts.has_dates
        else [name for name, goal in GOALS.items() if goal.export.step.needs_dates]
    )
    say("Goals: " + ", ".join(goal for goal in GOALS if goal not in needs_dates))
    if needs_dates:
        say(f"Not possible without dates: {', '.join(needs_dates)}")
    if not settings.allow_shrink:
        guards.refuse_shrunken(facts, stored_facts(folder))
    if problem := guards.refusal(facts, settings):
        raise InputError(problem)

"""`recsys run`: progress while it builds, and a summary at the end."""

import logging
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from recsys_assets.commands.terminal import console, say, show_facts, show_table
from recsys_assets.defs.instance import open_instance
from recsys_assets.defs.launch import NOTES, Refresh
from recsys_assets.defs.mount import Mount
from recsys_assets.defs.resources import GpuResource
from recsys_assets.defs.table_asset import progress
from recsys_assets.deliver.exports.manifest import entries_of
from recsys_assets.deliver.report.verdicts import verdicts
from recsys_assets.goals import GOALS
from recsys_assets.settings import load_settings
from recsys_assets.steps.build import facts_in
from recsys_assets.storage.folder import Folder, read_record
from recsys_assets.storage.store import scan


def run_goals(data: Path | None, goals: Sequence[str], overrides: list[str]) -> None:
    folder, started = Folder(data), time.perf_counter()
    mount = Mount(folder, load_settings(folder.path, overrides))  # a typo need not await the lock
    with folder.locked(say), open_instance(folder) as instance:
        with _showing_progress():
            refresh = Refresh(mount, GpuResource(), overrides, goals)
            list(refresh.runs(instance, str(uuid.uuid4())))
        _summarise(folder, refresh, time.perf_counter() - started)


@contextmanager
def _showing_progress() -> Iterator[None]:
    class Progress(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            name = record.__dict__["step"].name
            if record.msg == "start":
                self.started = record.created
                spinner.update(f"building {name}")
            else:
                say(f"  built {name:<24}{record.created - self.started:6.1f} s", "dim")

    progress.setLevel(logging.INFO)
    progress.addHandler(handler := Progress())
    try:
        with console.status("checking what is out of date") as spinner:
            yield
    finally:
        progress.removeHandler(handler)


def _summarise(folder: Folder, refresh: Refresh, seconds: float) -> None:
    say()
    store, facts = refresh.store, facts_in(refresh.store)
    notes = [note for table in NOTES for note in scan(store, table).read()["note"].to_pylist()]
    show_facts(facts, notes, store.settings)
    say(f"Device: {refresh.device.name} ({refresh.device.reason})")
    for lack in dict.fromkeys(refresh.left_out.values()):
        goals = ", ".join(goal for goal, its in refresh.left_out.items() if its == lack)
        say(f"Goals left out, for lack of {lack}: {goals}")
    if outdated := refresh.outdated_goals():
        again = f"`recsys run {' '.join(outdated)}`"
        say(f"Other exports are out of date, and the server may be without them: {again}", "yellow")
    entries = {
        name: entry
        for goal in refresh.goals
        for name, entry in entries_of(folder, GOALS[goal].export.step.writes[0]).items()
    }
    for note in dict.fromkeys(note for entry in entries.values() for note in entry["notes"]):
        if note not in facts.notes and not any(each in note for each in notes):
            say(f"Note: {note}")
    if "evaluate" in refresh.goals:
        for verdict in verdicts(read_record(folder.exports / "metrics.json")):
            say(f"{verdict.title}: {verdict.headline.lower()} {verdict.certain}".strip())
    say()
    rows = {n: f"{e['rows']:,}" if n.endswith(".csv") else "" for n, e in entries.items()}
    show_table(("File", "Rows", "Method"), ((n, rows[n], e["method"]) for n, e in entries.items()))
    if refresh.published:
        say(f"\nPublished in the database: {', '.join(refresh.published)}")
    done = (
        f"Done in {seconds:.0f} s"
        if refresh.built or refresh.published
        else "Everything was up to date"
    )
    say(f"\n{done}. The results are in {folder.exports}", "bold")

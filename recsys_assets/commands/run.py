"""`recsys run`: progress while it builds, and a summary at the end."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from recsys_assets.commands.terminal import console, say, show_facts, show_table
from recsys_assets.defs.assets import progress
from recsys_assets.defs.instance import open_instance
from recsys_assets.defs.launch import Outcome, build_goals
from recsys_assets.defs.sqlite_speed import quick_history
from recsys_assets.exports.manifest import entries_of
from recsys_assets.pipeline.graph import GOALS
from recsys_assets.report.verdicts import verdicts
from recsys_assets.settings import load_settings
from recsys_assets.storage.folder import Folder, read_record


def run_goals(data: Path | None, goals: Sequence[str], overrides: list[str]) -> None:
    folder, started = Folder(data), time.perf_counter()
    load_settings(folder.path, overrides)  # a mistyped setting should not wait for the lock
    with folder.locked(say), quick_history(), open_instance(folder) as instance:
        with _showing_progress():
            outcome = build_goals(instance, folder, overrides, goals)
        _summarise(folder, outcome, time.perf_counter() - started)


@contextmanager
def _showing_progress() -> Iterator[None]:
    class Progress(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            name = record.__dict__["stage"].name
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


def _summarise(folder: Folder, outcome: Outcome, seconds: float) -> None:
    say()
    show_facts(outcome.facts, outcome.rule_notes)
    say(f"Device: {outcome.device.name} ({outcome.device.reason})")
    if outcome.left_out:
        say(f"Goals left out, since the data has no dates: {', '.join(outcome.left_out)}")
    if outcome.outdated:
        say(f"Other exports are out of date: `recsys run {' '.join(outcome.outdated)}`", "yellow")
    entries = {
        name: entry
        for goal in outcome.goals
        for name, entry in entries_of(folder, GOALS[goal].writes[0]).items()
    }
    for note in dict.fromkeys(note for entry in entries.values() for note in entry["notes"]):
        if note not in outcome.facts.notes:
            say(f"Note: {note}")
    if "evaluate" in outcome.goals:
        for verdict in verdicts(read_record(folder.exports / "metrics.json")):
            say(f"{verdict.title}: {verdict.headline.lower()} {verdict.certain}")
    say()
    rows = {n: f"{e['rows']:,}" if n.endswith(".csv") else "" for n, e in entries.items()}
    show_table(("File", "Rows", "Method"), ((n, rows[n], e["method"]) for n, e in entries.items()))
    done = f"Done in {seconds:.0f} s" if outcome.built else "Everything was up to date"
    say(f"\n{done}. The results are in {folder.exports}", "bold")

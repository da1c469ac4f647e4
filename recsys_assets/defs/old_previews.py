"""Releases before 0.3 recorded previews with user ids. This deletes the runs that show a user."""

import re
import sqlite3
from contextlib import closing

import dagster as dg

from recsys_assets.defs.instance import open_instance
from recsys_assets.goals import GRAPH
from recsys_assets.privacy import mask
from recsys_assets.storage.folder import Folder


def delete_runs_showing(folder: Folder, user_ids: set[str]) -> None:
    """Only the folder's own history is ours to delete from."""
    ids = {_comparable(mask(each)[:80]) for each in user_ids}
    keys = [dg.AssetKey(name) for name, table in GRAPH.tables.items() if "user" in table.columns]
    with open_instance(folder) as instance:
        showing = {key: runs for key in keys if (runs := _runs_showing(instance, key, ids))}
        if not showing:
            return
        runs = set().union(*showing.values())
        for run_id in runs:
            instance.delete_run(run_id)
        instance.wipe_assets(list(showing))  # each keeps a copy of its latest event
    for path in folder.dagster_home.glob("history/runs/*.db"):
        if path.stem in {"index", *runs}:  # deleted rows stay in the file until it is rewritten
            with closing(sqlite3.connect(path, timeout=30)) as database:
                database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")


def _runs_showing(instance: dg.DagsterInstance, key: dg.AssetKey, ids: set[str]) -> set[str]:
    runs, cursor = set(), None
    while True:
        page = instance.fetch_materializations(key, 1000, cursor)
        for event in page.records:
            assert event.asset_materialization
            preview = event.asset_materialization.metadata.get("preview")
            if isinstance(preview, dg.MarkdownMetadataValue) and ids & _user_cells(
                preview.value or ""
            ):
                runs.add(event.run_id)
        if not page.has_more:
            return runs
        cursor = page.cursor


def _user_cells(preview: str) -> set[str]:
    header, *rows = (list(map(_comparable, line[2:].split(" | "))) for line in preview.splitlines())
    return {row[header.index("user_id")] for row in rows} if "user_id" in header else set()


def _comparable(cell: str) -> str:
    """Without what Markdown's escapes add or change."""
    return re.sub(r"[\\`'\s]", "", cell)

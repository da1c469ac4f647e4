"""The Dagster instance in the data folder, which `recsys run`, `recsys ui` and cron share."""

from pathlib import Path

import dagster as dg
from dagster._core.instance import InstanceRef
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager

from recsys_assets.defs.metadata import markdown_text
from recsys_assets.defs.sqlite_speed import quick_history
from recsys_assets.ingest.files.cache import SheetCache
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.pipeline.graph import TABLES
from recsys_assets.storage.folder import Folder, read_record
from recsys_assets.storage.store import FolderStore

CONFIG = "telemetry:\n  enabled: false\n"
LAUNCHED_TAG = "recsys/launched"


def instance_home(folder: Folder) -> Path:
    """Made aside and moved into place, since Dagster cannot open a half-made database."""
    if not (folder.dagster_home / "dagster.yaml").exists():
        with folder.locked():
            if not folder.dagster_home.exists():
                draft = folder.scratch_file()
                draft.mkdir()
                (draft / "dagster.yaml").write_text(CONFIG)
                with quick_history(), dg.DagsterInstance.from_config(str(draft)) as instance:
                    instance.has_asset_key(dg.AssetKey("purchases"))  # each store is made on use
                    instance.get_runs_count()
                    instance.all_instigator_state()
                draft.rename(folder.dagster_home)
            elif not (folder.dagster_home / "dagster.yaml").exists():
                (folder.dagster_home / "dagster.yaml").write_text(CONFIG)
    return folder.dagster_home


def open_instance(folder: Folder) -> dg.DagsterInstance:
    """Stages print nothing, so Dagster need not start its processes that capture the output."""
    no_capture = {"module": NoOpComputeLogManager.__module__, "class": "NoOpComputeLogManager"}
    home = InstanceRef.from_dir(str(instance_home(folder)), overrides={"compute_logs": no_capture})
    return dg.DagsterInstance.from_ref(home)


def drop_killed_runs(instance: dg.DagsterInstance) -> None:
    """Call with the folder's lock held. A killed run would keep its place in the UI's queue."""
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags={LAUNCHED_TAG: "true"})):
        instance.run_storage.delete_run(run.run_id)


def forget_excluded_users(instance: dg.DagsterInstance, store: FolderStore) -> None:
    """Delete the earlier runs whose previews show a user who has since been excluded."""
    raw, record = RawFiles(store.folder), store.folder.cache / "forgotten.json"
    state = {instance.root_directory: raw.fingerprint("excluded_users")}
    if not raw.by_purpose["excluded_users"] or state.items() <= read_record(record).items():
        return
    cells = set(map(markdown_text, SheetCache(raw, store.settings).excluded.to_pylist()))
    with_users = [name for name, table in TABLES.items() if "user" in table.columns]
    showing = {name: runs for name in with_users if (runs := _runs_showing(instance, name, cells))}
    for run_id in set().union(*showing.values()):
        instance.delete_run(run_id)
    instance.wipe_assets(list(map(dg.AssetKey, showing)))  # each keeps a copy of its latest event
    store.folder.write_record(record, state)


def _runs_showing(instance: dg.DagsterInstance, asset: str, cells: set[str]) -> set[str]:
    runs, cursor = set(), None
    while True:
        page = instance.fetch_materializations(dg.AssetKey(asset), 1000, cursor)
        for event in page.records:
            assert event.asset_materialization
            preview = event.asset_materialization.metadata.get("preview")
            if preview and cells & _user_cells(str(preview.value)):
                runs.add(event.run_id)
        if not page.has_more:
            return runs
        cursor = page.cursor


def _user_cells(preview: str) -> set[str]:
    header, *rows = (line[2:].split(" | ") for line in preview.splitlines())
    column = markdown_text("user_id")
    return {row[header.index(column)] for row in rows} if column in header else set()

"""The run history: the folder's own instance, and what earlier runs left unfinished in any."""

from collections.abc import Iterable
from pathlib import Path

import dagster as dg
from dagster._core.instance import InstanceRef

from recsys_assets.storage.folder import Folder, read_record

CONFIG = "telemetry:\n  enabled: false\n"
FOLDER_TAG, REFRESH_TAG = "recsys/folder", "recsys/refresh"
# Steps print nothing, so Dagster need not start its processes that capture the output.
NO_CAPTURE = {
    "module": "dagster._core.storage.noop_compute_log_manager",
    "class": "NoOpComputeLogManager",
}


def instance_home(folder: Folder) -> Path:
    """Made aside and moved into place, since Dagster cannot open a half-made database."""
    if not (folder.dagster_home / "dagster.yaml").exists():
        with folder.locked():
            if not folder.dagster_home.exists():
                draft = folder.scratch_file()
                draft.mkdir()
                (draft / "dagster.yaml").write_text(CONFIG)
                with dg.DagsterInstance.from_config(str(draft)) as instance:
                    instance.has_asset_key(dg.AssetKey("purchases"))  # each store is made on use
                    instance.get_runs_count()
                    instance.all_instigator_state()
                draft.rename(folder.dagster_home)
            elif not (folder.dagster_home / "dagster.yaml").exists():
                (folder.dagster_home / "dagster.yaml").write_text(CONFIG)
    return folder.dagster_home


def open_instance(folder: Folder) -> dg.DagsterInstance:
    """With quicker storage classes for this process, unless dagster.yaml names a storage."""
    home, overrides = instance_home(folder), dict[str, object](compute_logs=NO_CAPTURE)
    if "storage" not in (home / "dagster.yaml").read_text():
        overrides["event_log_storage"] = {
            "module": "recsys_assets.defs.event_log",
            "class": "KeptOpenEventLog",
            "config": {"base_dir": str(home / "history" / "runs")},
        }
    return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(home), overrides=overrides))


def begin_refresh(instance: dg.DagsterInstance, folder: Folder, refresh: str) -> dict[str, str]:
    """Returns the tags for its runs. Call it with the folder's lock held: any run of this folder's
    previous refresh that has not ended was killed then, and would keep its place in the queue."""
    record, tags = folder.cache / "refresh.json", {FOLDER_TAG: str(folder.path)}
    if previous := read_record(record):
        unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
        for run in instance.get_run_records(
            dg.RunsFilter(statuses=unfinished, tags=previous | tags)
        ):
            instance.report_run_failed(run.dagster_run, "The process was killed.")
    folder.write_record(record, {REFRESH_TAG: refresh})
    return tags | {REFRESH_TAG: refresh}


def failed_assets(instance: dg.DagsterInstance, keys: Iterable[dg.AssetKey]) -> set[dg.AssetKey]:
    """Those that show as failed: their last run did not get to materialize them."""
    failed = set()
    for record in instance.get_asset_records(list(keys)):
        entry = record.asset_entry
        if entry.last_run_id != (entry.last_materialization and entry.last_materialization.run_id):
            run = instance.get_run_by_id(entry.last_run_id or "")
            if run and run.status == dg.DagsterRunStatus.FAILURE:
                failed.add(entry.asset_key)
    return failed

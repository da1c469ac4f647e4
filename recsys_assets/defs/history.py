"""The run history: the folder's own instance, and what earlier runs left unfinished in any."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from recsys_assets.defs.raw import DATA_VERSION_TAG
from recsys_assets.errors import InputError
from recsys_assets.storage.folder import Folder, read_record

CONFIG = "telemetry:\n  enabled: false\n"
FAILED = "failed"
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
                draft = folder.dagster_home.with_name(f".{folder.dagster_home.name}.draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir(0o777 & ~folder.closed_bits(), parents=True)
                (draft / "dagster.yaml").write_text(CONFIG)
                with dg.DagsterInstance.from_config(str(draft)) as instance:
                    instance.has_asset_key(dg.AssetKey("purchases"))  # each store is made on use
                    instance.get_runs_count()
                    instance.all_instigator_state()
                draft.rename(folder.dagster_home)
            elif not (folder.dagster_home / "dagster.yaml").exists():
                if folder.dagster_home != folder.path / "dagster" and any(
                    folder.dagster_home.iterdir()
                ):
                    raise InputError(
                        f"The setting history names {folder.dagster_home}, which holds other "
                        "files. Give it a folder of its own."
                    )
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
    return dg.DagsterInstance.local_temp(
        str(home), overrides
    )  # given a folder, it is not temporary


@contextmanager
def refreshing(
    instance: dg.DagsterInstance, folder: Folder, refresh: str
) -> Iterator[dict[str, str]]:
    """Yields the tags for its runs. Hold the folder's lock: a refresh that has left its record
    behind was killed then, and its runs would keep their places in the queue."""
    record, tags = folder.cache / "refresh.json", {FOLDER_TAG: str(folder.path)}
    if killed := read_record(record):
        unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
        for run in instance.get_run_records(dg.RunsFilter(statuses=unfinished, tags=killed | tags)):
            instance.report_run_failed(run.dagster_run, "The process was killed.")
    folder.write_record(record, {REFRESH_TAG: refresh})
    try:
        yield tags | {REFRESH_TAG: refresh}
    finally:
        record.unlink(missing_ok=True)


def recorded_stamps(
    instance: dg.DagsterInstance, keys: Iterable[dg.AssetKey]
) -> dict[dg.AssetKey, str]:
    """Each asset's latest data version, or FAILED if its last run did not get to materialize it."""
    found = {}
    for record in instance.get_asset_records(list(keys)):
        entry, event = record.asset_entry, record.asset_entry.last_materialization
        if event and event.asset_materialization:
            found[entry.asset_key] = (event.asset_materialization.tags or {}).get(
                DATA_VERSION_TAG, ""
            )
        if entry.last_run_id and entry.last_run_id != (event and event.run_id):
            run = instance.get_run_by_id(entry.last_run_id)
            if run and run.status == dg.DagsterRunStatus.FAILURE:
                found[entry.asset_key] = FAILED
    return found

"""What a run history says of earlier runs: their stamps, and what they left unfinished."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import dagster as dg

from recsys_assets.defs.raw import DATA_VERSION_TAG
from recsys_assets.storage.folder import Folder, read_record

FAILED = "failed"
FOLDER_TAG, REFRESH_TAG = "recsys/folder", "recsys/refresh"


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

"""Builds goals by materializing what is out of date. Serves `recsys run` and the refresh job."""

from collections.abc import Sequence
from dataclasses import dataclass

import dagster as dg
from dagster._core.errors import DagsterAssetCheckFailedError

from recsys_assets.compute.device import Device
from recsys_assets.defs.assets import stage_asset, step_of
from recsys_assets.defs.checks import require_acceptable
from recsys_assets.defs.instance import LAUNCHED_TAG, drop_killed_runs
from recsys_assets.defs.resources import DataFolder, GpuResource, resources_for
from recsys_assets.errors import InputError, RecsysError
from recsys_assets.exports.manifest import entries_of, write_manifest
from recsys_assets.facts import Facts
from recsys_assets.ingest.availability import rule_notes
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.pipeline.graph import DEFAULT_GOALS, GOALS, STAGE_OF, upstream
from recsys_assets.pipeline.stage import Stage
from recsys_assets.pipeline.stored import open_store, reader, source_changed, stale_parts
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.store import FolderStore, part_key, parts_of
from recsys_assets.storage.tables import ITEMS

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass
class Outcome:
    facts: Facts
    rule_notes: list[str]
    device: Device
    goals: list[str]
    left_out: list[str]  # goals that need dates
    built: list[Stage]
    outdated: list[str]  # other goals whose exports are from earlier data or settings


def build_goals(
    instance: dg.DagsterInstance, folder: Folder, overrides: list[str], goals: Sequence[str]
) -> Outcome:
    """With no goal named, builds the default ones that the data supports. Hold the lock."""
    data = DataFolder(path=str(folder.path), overrides=overrides)
    device = GpuResource().device(data.open())
    undated = (raw := RawFiles(folder)).is_instacart
    left_out = [goal for goal in goals or DEFAULT_GOALS if undated and GOALS[goal].needs_dates]
    chosen = [goal for goal in goals or DEFAULT_GOALS if goal not in left_out]
    if not chosen:
        raise InputError(f"{' and '.join(left_out)}: needs dates, and Instacart's layout has none.")
    drop_killed_runs(instance)

    needed, built = upstream((GOALS[goal] for goal in chosen), not undated), []
    for first in (True, False):
        store = data.open()  # anew, since ingest changes every stamp
        stages = _out_of_date(store, [s for s in needed if (step_of(s) == "weeks") == first])
        _materialize(instance, store, overrides, stages)
        built += stages
        require_acceptable(view := reader(data.open()))
    write_manifest(folder)
    outdated = [
        goal
        for goal, export in GOALS.items()
        if goal not in chosen
        and entries_of(folder, export.writes[0])
        and stale_parts(view.folder_store, export)
    ]
    notes = rule_notes(raw, view.read(ITEMS), view.facts, view.store.settings)
    return Outcome(view.facts, notes, device, chosen, left_out, built, outdated)


def _out_of_date(store: FolderStore, stages: list[Stage]) -> list[Stage]:
    """A damaged file leaves the stamps as they are, but new raw data will change all below it."""
    restamped: set[Stage] = set()
    for stage in stages:
        if source_changed(store, stage) or restamped & {STAGE_OF[table] for table in stage.reads}:
            restamped.add(stage)
    return [stage for stage in stages if stage in restamped or stale_parts(store, stage)]


def _materialize(
    instance: dg.DagsterInstance, store: FolderStore, overrides: list[str], stages: list[Stage]
) -> None:
    if not stages:
        return
    tags = {LAUNCHED_TAG: "true"}
    for split in {stage.partitioned_by for stage in stages} - {None}:
        parts = parts_of(split, store.settings)
        tags["dagster/asset_partition_range_start"] = part_key(split, parts[0])
        tags["dagster/asset_partition_range_end"] = part_key(split, parts[-1])
    try:
        dg.materialize(
            [stage_asset(stage, store.settings.weeks, store.settings.shards) for stage in stages],
            instance=instance,
            resources=resources_for(store.folder, overrides),
            run_config=QUIET,
            tags=tags,
        )
    except DagsterAssetCheckFailedError:
        require_acceptable(reader(open_store(store.folder, store.settings)))  # says why, in brief
        raise
    except dg.Failure as failure:
        if isinstance(failure.__cause__, RecsysError):
            raise failure.__cause__ from None
        raise

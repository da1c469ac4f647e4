"""A refresh: observes raw/, then materializes what is out of date. Nothing else skips an asset."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import dagster as dg

from recsys_assets.compute.threads import use_threads
from recsys_assets.defs.catalog import ASSETS, assets_for, cron_line
from recsys_assets.defs.checks import require_acceptable
from recsys_assets.defs.delivery import deliver, delivery_metadata
from recsys_assets.defs.history import FAILED, recorded_stamps, refreshing
from recsys_assets.defs.mount import Mount
from recsys_assets.defs.raw import SOURCES
from recsys_assets.defs.resources import GpuResource, workers_for
from recsys_assets.deliver.exports.manifest import entries_of, write_manifest
from recsys_assets.deliver.sink import require_writable
from recsys_assets.errors import InputError, RecsysError
from recsys_assets.goals import DEFAULT_GOALS, GOALS, GRAPH
from recsys_assets.ingest import instacart
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.settings import load_settings
from recsys_assets.steps.stamps import is_current, open_store, raw_has_changed
from recsys_assets.steps.step import Step
from recsys_assets.storage.folder_store import FolderStore
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.store import parts_of, scan
from recsys_assets.storage.tables import RULE_NOTES, SUPPLY_NOTES

RUN_KINDS = ("weeks", "shards")
NOTES = (RULE_NOTES, SUPPLY_NOTES)
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Refresh:
    """With no goal named, of the default ones that the data supports. Hold the folder's lock."""

    def __init__(
        self, mount: Mount, gpu: GpuResource, overrides: Sequence[str], goals: Sequence[str]
    ) -> None:
        settings = load_settings(mount.folder.path, overrides)
        use_threads(settings.threads)
        self.mount, self.gpu, self.overrides = replace(mount, settings=settings), gpu, overrides
        self.device, self.store = gpu.choose(settings), self._open_store()
        self.dated = not instacart.is_in(RawFiles(mount.folder))
        if unknown := [goal for goal in goals if goal not in GOALS]:
            raise InputError(f"There is no goal '{unknown[0]}'. The goals are: {', '.join(GOALS)}.")
        self.goals, self.left_out = list(goals or DEFAULT_GOALS), dict[str, str]()
        self._leave_out({name: GOALS[name].lack(self.dated, None, settings) for name in self.goals})
        self.built: list[Step] = []
        self.published: list[str] = []
        workers_for(self.store)  # an unfit cluster should not wait for ingest
        require_writable(settings.sink)

    def runs(self, instance: dg.DagsterInstance, refresh_id: str) -> Iterator[tuple[str, str]]:
        """Does the work. Just before each run, it yields its kind and its id."""
        for source in SOURCES:
            instance.report_runless_asset_event(source.observe(self.mount, self.store))
        with refreshing(instance, self.mount.folder, refresh_id) as tags:
            for kind in RUN_KINDS:
                if kind != RUN_KINDS[0]:  # raw/ has been read by now
                    self._leave_out(self._unmet_needs())
                # The summary tells what the optional files match, whichever goals use them.
                wanted = [GRAPH.step_of[table.name] for table in NOTES]
                wanted += [GOALS[goal].export.step for goal in self.goals]
                needed = GRAPH.upstream(wanted, self.dated)
                steps = [
                    step for step in needed if (cron_line(step) == "weeks") == (kind == "weeks")
                ]
                keys = [self.mount.key(table.name) for step in steps for table in step.writes]
                recorded = recorded_stamps(instance, keys)
                due = self._due(steps, recorded, redo_all=kind == "weeks")
                self._report_unrecorded(instance, [s for s in steps if s not in due], recorded)
                if due:
                    yield kind, (run_id := str(uuid.uuid4()))
                    self._materialize(
                        instance, self.mount.name(f"refresh_{kind}"), run_id, due, tags
                    )
                    self.built += due
                    self.store = self._open_store()  # ingest changes every stamp
                require_acceptable(self.store)
        write_manifest(self.store)
        self.published = deliver(self.store)
        if self.built or self.published:
            delivery = self.mount.key("delivery"), None, delivery_metadata(self.published)
            instance.report_runless_asset_event(dg.AssetMaterialization(*delivery))

    def outdated_goals(self) -> list[str]:
        """The other goals whose exports are from earlier data, settings or code."""
        exports = {name: goal.export.step for name, goal in GOALS.items() if name not in self.goals}
        return [
            name
            for name, step in exports.items()
            if entries_of(self.mount.folder, step.writes[0]) and not is_current(step, self.store)
        ]

    def _unmet_needs(self) -> dict[str, str]:
        """A goal that has files from before still runs, and so removes them."""
        return {
            name: goal.lack(self.dated, self._table, self.store.settings)
            for name, goal in GOALS.items()
            if name in self.goals and not entries_of(self.mount.folder, goal.export.step.writes[0])
        }

    def _table(self, name: str) -> LazyTable:
        return scan(self.store, GRAPH.tables[name])

    def _leave_out(self, lacks: dict[str, str]) -> None:
        """Takes goals, each with what the data lacks for it, if anything."""
        lacking = {goal: what for goal, what in lacks.items() if what}
        if len(lacking) == len(self.goals):
            raise InputError(
                " ".join(
                    f"{goal}: needs {what}, which the data folder does not have."
                    for goal, what in lacking.items()
                )
            )
        self.goals = [goal for goal in self.goals if goal not in lacking]
        self.left_out |= lacking

    def _open_store(self) -> FolderStore:
        return open_store(GRAPH, self.mount.folder, self.mount.settings)

    def _due(
        self, steps: list[Step], recorded: dict[dg.AssetKey, str], redo_all: bool
    ) -> list[Step]:
        """What is out of date, and what shows as failed. A failed check of ingest's shows only in
        the steps that it blocked, so with `redo_all` one failure makes all of them due."""
        restamped: set[Step] = set()  # new raw data will change all below it; a damaged file won't
        for step in steps:
            if raw_has_changed(step, self.store) or restamped.intersection(GRAPH.parents(step)):
                restamped.add(step)
        failed = {GRAPH.step_of[key.path[-1]] for key, stamp in recorded.items() if stamp == FAILED}
        if failed and redo_all:
            return steps
        return [
            step for step in steps if step in restamped | failed or not is_current(step, self.store)
        ]

    def _report_unrecorded(
        self, instance: dg.DagsterInstance, current: list[Step], recorded: dict[dg.AssetKey, str]
    ) -> None:
        """Tables that were built under another run history, or under none."""
        for step in current:
            (_, asset), parts = ASSETS[step], parts_of(step.partitioned_by, self.store.settings)
            for table in step.writes:
                if recorded.get(self.mount.key(table.name)) != self.store.stamps[table.name]:
                    for event in asset.records(self.mount, self.store, table, parts):
                        instance.report_runless_asset_event(event)

    @cached_property
    def _assets(self) -> dg.Definitions:
        return assets_for(self.mount, self.gpu, self.overrides)

    def _materialize(
        self,
        instance: dg.DagsterInstance,
        name: str,
        run_id: str,
        steps: list[Step],
        tags: dict[str, str],
    ) -> None:
        for split in {step.partitioned_by for step in steps if step.partitioned_by}:
            keys = self.mount.partition_keys(split)
            tags = tags | {
                "dagster/asset_partition_range_start": keys[0],
                "dagster/asset_partition_range_end": keys[-1],
            }
        selection = [self.mount.key(table.name) for step in steps for table in step.writes]
        jobs = dg.Definitions(jobs=[dg.define_asset_job(name, selection)])
        job = dg.Definitions.merge(self._assets, jobs).resolve_job_def(name)
        try:
            job.execute_in_process(QUIET, instance, run_id=run_id, tags=tags)
        except dg.Failure as failure:
            if isinstance(failure.__cause__, RecsysError):
                raise failure.__cause__ from None
            raise
        except dg.DagsterError:  # if a check blocked the run, say why in brief
            require_acceptable(self._open_store())
            raise

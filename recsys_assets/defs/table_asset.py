"""Shows a step in Dagster: an asset for each table that it writes, and one op that makes them."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import dagster as dg
import pandas as pd

from recsys_assets.compute.device import Device
from recsys_assets.compute.memory import release_memory
from recsys_assets.defs import checks, metadata
from recsys_assets.defs.history import REFRESH_TAG
from recsys_assets.defs.mount import Mount
from recsys_assets.defs.raw import DATA_VERSION_TAG, Source
from recsys_assets.defs.resources import workers_for
from recsys_assets.deliver.exports.manifest import is_export, write_manifest
from recsys_assets.deliver.sink import require_writable
from recsys_assets.errors import CheckError
from recsys_assets.goals import GRAPH
from recsys_assets.steps.build import build
from recsys_assets.steps.memory import call_on_frames
from recsys_assets.steps.stamps import build_from_raw, require_ingested
from recsys_assets.steps.step import Step
from recsys_assets.storage.folder_store import FolderStore
from recsys_assets.storage.store import Part, part_key
from recsys_assets.storage.table import Table

progress = logging.getLogger("recsys_assets.progress")
STEP_TAG = "step"  # which of the cron lines builds it


@dataclass(frozen=True)
class TableAsset:
    """Its inputs are its step's parameters. Keys and partitions come with the data folder."""

    step: Step
    gpu: Literal["cudf", "xgboost"] | None = None  # the library by which it uses a GPU
    raw: Source | None = None  # what it reads of raw/
    # More metadata, such as scores and a plot. It takes tables and settings as a step does.
    describe: Callable[..., Mapping[str, Any]] | None = None
    before: Callable[[FolderStore], None] | None = None

    def __post_init__(self) -> None:
        if self.step.parameters.uses_device != bool(self.gpu):
            raise ValueError(
                f"{self.step.name}: give `gpu` exactly if it takes a Frame or `device`."
            )

    def __call__(self, **tables_and_settings: Any) -> pd.DataFrame | tuple[pd.DataFrame, ...]:
        """For tests: the step and its checks on small tables, with no folder and no run."""
        return call_on_frames(self.step, **tables_and_settings)

    def definition(self, mount: Mount, group: str, cron_line: str) -> dg.AssetsDefinition:
        step = self.step

        @dg.multi_asset(
            name=mount.name(step.name),
            description=step.description,
            specs=[self._spec(mount, table, group, cron_line) for table in step.writes],
            check_specs=checks.specs(mount, step),
            partitions_def=mount.partitions(step.partitioned_by),
            backfill_policy=dg.BackfillPolicy.single_run(),
            can_subset=len(step.writes) > 1,
            required_resource_keys=set(
                map(mount.resource, ["data", "gpu"] if self.gpu else ["data"])
            ),
        )
        def asset(context: dg.AssetExecutionContext) -> Iterator[Any]:
            yield from self._materialize(context, mount)

        return asset

    def _spec(self, mount: Mount, table: Table, group: str, cron_line: str) -> dg.AssetSpec:
        deps = [dg.AssetDep(mount.key(name)) for name in self.step.reads()]
        if self.raw:  # the host's too, since Dagster orders a run by direct edges only
            deps += [dg.AssetDep(mount.key(self.raw.name)), *mount.deps]
        return dg.AssetSpec(
            mount.key(table.name),
            deps=deps,
            description=f"{self.step.description}\n\nA row: {table.row}",
            group_name=mount.name(group),
            kinds={"parquet", self.gpu or "parquet"},
            tags={STEP_TAG: cron_line},
            code_version=self.step.code_version,
            skippable=len(self.step.writes) > 1,
            metadata={"dagster/column_schema": metadata.column_schema(table, table.columns)},
        ).with_io_manager_key(mount.resource("tables"))

    def records(
        self, mount: Mount, store: FolderStore, table: Table, parts: Sequence[Part]
    ) -> Iterator[dg.AssetMaterialization]:
        """For a stored table that is not the output of a run."""
        whole, own = metadata.describe(self.step, table, store, parts, self.describe)
        tags = {DATA_VERSION_TAG: store.stamps[table.name]}
        if self.raw and not mount.deps:  # by these, Dagster tells later that raw/ has changed
            versions = {mount.key(name): store.stamps[name] for name in self.step.reads()}
            versions[mount.key(self.raw.name)] = self.raw.version(store.folder)
            tags |= {"dagster/code_version": self.step.code_version, **_input_tags(versions)}
            tags |= _input_tags(dict.fromkeys(versions, "NULL"), "event_pointer")
        for part in parts:
            name = _partition_key(table, part)
            yield dg.AssetMaterialization(
                mount.key(table.name), None, whole | own[part], name, tags
            )

    def _materialize(self, context: dg.AssetExecutionContext, mount: Mount) -> Iterator[Any]:
        step, tags = self.step, {}
        parts: list[Part] = [*map(int, context.partition_keys)] if step.partitioned_by else [None]
        data = getattr(context.resources, mount.resource("data"))
        with data.open() as store:
            progress.info("start", extra={"step": step})
            # A file that arrives in the middle of a run or a refresh is left to the next one.
            if REFRESH_TAG not in context.run.tags and (self.raw or data.is_first_step()):
                require_ingested(step, GRAPH, store)
            if self.raw:  # nothing may have observed raw/ since it changed, as under cron
                context.log_event(seen := self.raw.observe(mount, store, bool(step.fingerprint)))
                tags = _input_tags({seen.asset_key: seen.tags[DATA_VERSION_TAG]})
            try:
                store = self._build(context, mount, store, parts)
            except CheckError as error:
                yield from checks.failed(context, mount, error)
                raise
            progress.info("done", extra={"step": step})
            for table in step.writes:
                if (key := mount.key(table.name)) not in context.selected_asset_keys:
                    for event in self.records(mount, store, table, parts):  # made in the same pass
                        context.log_event(event)
                    continue
                whole, own = metadata.describe(step, table, store, parts, self.describe)
                for part in parts:
                    context.add_asset_metadata(own[part], key, _partition_key(table, part))
                stamp = dg.DataVersion(store.stamps[table.name])
                yield dg.MaterializeResult(
                    asset_key=key, data_version=stamp, metadata=whole, tags=tags
                )
            yield from checks.results(context, mount, step, store)

    def _build(
        self, context: dg.AssetExecutionContext, mount: Mount, store: FolderStore, parts: list[Part]
    ) -> FolderStore:
        step, device = self.step, Device()
        if self.gpu:
            device = getattr(context.resources, mount.resource("gpu")).choose(store.settings)
            context.log.info(f"Building on {device.name}: {device.reason}.")
        if step.fingerprint and REFRESH_TAG not in context.run.tags:  # a refresh has asked already
            require_writable(store.settings.sink)
        if self.before:
            self.before(store)
        if step.fingerprint:
            store = build_from_raw(step, GRAPH, store, workers_for(store))
        else:
            checks.require_acceptable(store)
            resources = {"folder": store.folder, "scratch": store.folder.scratch_file()}
            build(step, GRAPH, store, parts, device, workers_for(store), **resources)
        release_memory()
        for table in step.writes:
            store.drop_spare_files(table)
        if any(is_export(table) for table in step.writes):
            write_manifest(store)
        return store


def _partition_key(table: Table, part: Part) -> str | None:
    return None if part is None else part_key(table.split, part)


def _input_tags(versions: Mapping[dg.AssetKey, str], kind: str = "data_version") -> dict[str, str]:
    return {f"dagster/input_{kind}/{key.to_user_string()}": each for key, each in versions.items()}

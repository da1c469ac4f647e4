"""Makes a Dagster asset of each stage. The stage's declaration supplies everything about it."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import dagster as dg
import pyarrow as pa

from recsys_assets.defs import checks, metadata
from recsys_assets.defs.instance import forget_excluded_users
from recsys_assets.defs.resources import DataFolder, GpuResource, WorkersResource
from recsys_assets.errors import CheckError, RecsysError
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.graph import GROUP_OF, STAGES
from recsys_assets.pipeline.stage import Stage
from recsys_assets.pipeline.stored import stale_parts
from recsys_assets.storage.store import Part, part_key
from recsys_assets.storage.table import Split, Table
from recsys_assets.storage.tables import FACTS

progress = logging.getLogger("recsys_assets.progress")
STEP_TAG = "step"


def step_of(stage: Stage) -> str:
    """One run cannot hold both week and shard partitions, so a build takes several."""
    if stage.source or stage.partitioned_by == "week":
        return "weeks"
    return "evaluate" if GROUP_OF[stage] == "evaluate" else "shards"


@cache
def partitions(split: Split, count: int) -> dg.StaticPartitionsDefinition:
    return dg.StaticPartitionsDefinition([part_key(split, part) for part in range(count)])


def stage_asset(stage: Stage, weeks: int, shards: int) -> dg.AssetsDefinition:
    split = stage.partitioned_by

    @dg.multi_asset(
        name=stage.name,
        specs=[_spec(stage, table) for table in stage.writes],
        check_specs=checks.specs(stage),
        partitions_def=split and partitions(split, weeks if split == "week" else shards),
        backfill_policy=dg.BackfillPolicy.single_run(),
        can_subset=len(stage.writes) > 1,  # tables made in one pass are built together
    )
    def asset(
        context: dg.AssetExecutionContext,
        data: DataFolder,
        gpu: GpuResource,
        workers: WorkersResource,
    ) -> Iterator[Any]:
        wanted: list[Part] = list(map(int, context.partition_keys)) if split else [None]
        try:
            store = data.open()
            ctx = Context(store, stage, gpu.device(store), workers.connect(store))
            if not stage.source:
                checks.require_acceptable(ctx)
            if stale := stale_parts(store, stage, wanted):
                progress.info("start", extra={"stage": stage})
                context.log.info(f"Building on {ctx.device.name}: {ctx.device.reason}.")
                ctx.build(stale)
                pa.default_memory_pool().release_unused()  # or the next stage starts from this peak
                for table in stage.writes:
                    store.drop_spare_parts(table)
                progress.info("done", extra={"stage": stage})
            if FACTS in stage.writes:
                forget_excluded_users(context.instance, store)
            yield from _results(context, ctx, wanted)
        except RecsysError as error:
            if isinstance(error, CheckError):
                yield checks.failed(error)
            raise dg.Failure(str(error), allow_retries=False) from error

    return asset


def all_assets(weeks: int, shards: int) -> list[dg.AssetsDefinition]:
    return [stage_asset(stage, weeks, shards) for stage in STAGES]


def _spec(stage: Stage, table: Table) -> dg.AssetSpec:
    return dg.AssetSpec(
        table.name,
        deps=[parent.name for parent in dict.fromkeys(stage.reads)],
        description=f"{stage.description}\n\nA row: {table.row}",
        group_name=GROUP_OF[stage],
        kinds={"parquet"},
        tags={STEP_TAG: step_of(stage)},
        metadata={"dagster/column_schema": metadata.column_schema(table, table.columns)},
    )


def _results(context: dg.AssetExecutionContext, ctx: Context, parts: list[Part]) -> Iterator[Any]:
    for table in ctx.stage.writes:
        key = dg.AssetKey(table.name)
        if key in context.selected_asset_keys:
            if ctx.stage.partitioned_by:
                _describe_partitions(context, ctx, table, parts)
            yield dg.MaterializeResult(
                asset_key=key,
                data_version=dg.DataVersion(ctx.folder_store.stamps[table]),
                metadata=metadata.describe(ctx, table, parts),
            )
        for result in checks.results(ctx, table):
            if dg.AssetCheckKey(key, str(result.check_name)) in context.selected_asset_check_keys:
                yield result


def _describe_partitions(
    context: dg.AssetExecutionContext, ctx: Context, table: Table, parts: list[Part]
) -> None:
    with suppress(AttributeError):  # an asset that a test calls directly has no run to add this to
        for part in parts:
            own = metadata.describe_partition(ctx, table, part)
            context.add_asset_metadata(own, table.name, part_key(table.split, part))

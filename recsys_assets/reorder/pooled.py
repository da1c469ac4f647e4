"""The statistics that pool all users: counted shard by shard, added up by the frame library."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.sums import add_up
from recsys_assets.pipeline.context import Context, ShardTask
from recsys_assets.reorder.features import date_time, item_counts
from recsys_assets.reorder.history import History
from recsys_assets.reorder.presets import PRESETS
from recsys_assets.reorder.targets import Layer
from recsys_assets.storage.parquet import select
from recsys_assets.storage.tables import LAYERS, ORDERS, PURCHASES, USERS

HISTORY_TABLES = (PURCHASES, ORDERS, USERS, LAYERS)
ORDER_COLUMNS = ("user", "order_number", "day", "dow", "hour", "is_target")


def layers(ctx: Context) -> list[Layer]:
    return [Layer(*row.values()) for row in ctx.read(LAYERS).to_pylist()]


def shard_history(ctx: Context) -> History:
    purchases = ctx.arrays(PURCHASES, ["user", "order_number", "item"])
    return History.of(
        ctx.arrays(USERS, ["user"])["user"], purchases, ctx.arrays(ORDERS, ORDER_COLUMNS)
    )


def with_layer(layer: Layer, columns: Columns) -> pa.Table:
    rows = len(next(iter(columns.values())))
    return pa.table({"layer": np.full(rows, layer.number, np.int8), **columns})


def pooled(ctx: Context, task: ShardTask, *keys: str) -> Iterator[Columns]:
    """For each layer in turn, the task's counts summed over all shards."""
    parts = ctx.map(task)
    for layer in layers(ctx):
        own = [select(part, None, {"layer": layer.number}).drop_columns("layer") for part in parts]
        yield arrays(add_up(own, keys, ctx.device))


def item_sums(ctx: Context) -> pa.Table:
    def count(history: History, layer: Layer) -> Columns:
        last_day = min(layer.day, ctx.facts.last_day) if by_date else None
        lines = item_counts.ITEM_COUNTS.compute(preset.groups, history, last_day)
        return item_counts.sums_by_item(history.line("item"), lines, ctx.facts.items)

    preset = PRESETS[ctx.settings.preset]
    by_date = ctx.facts.has_dates and preset.cut_by_date
    return _per_layer(ctx, count)


def item_histograms(ctx: Context) -> pa.Table:
    return _per_layer(ctx, lambda history, layer: item_counts.histograms(history))


def time_slots(ctx: Context) -> pa.Table:
    whole = shard_history(ctx)
    return pa.concat_tables(
        with_layer(layer, date_time.slot_counts(whole.orders_in(layer))) for layer in layers(ctx)
    )


def _per_layer(ctx: Context, count: Callable[[History, Layer], Columns]) -> pa.Table:
    whole = shard_history(ctx)
    return pa.concat_tables(
        with_layer(layer, count(whole.in_layer(layer), layer)) for layer in layers(ctx)
    )

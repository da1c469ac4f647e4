"""The statistics that pool all users: counted shard by shard, added up by the frame library."""

from collections.abc import Iterable, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.compute.sums import PARTS_AT_ONCE, add_up
from recsys_assets.facts import Facts
from recsys_assets.methods.reorder.features import date_time, item_counts
from recsys_assets.methods.reorder.history import History
from recsys_assets.methods.reorder.presets import Preset
from recsys_assets.methods.reorder.targets import Layer, history_lengths
from recsys_assets.storage.lazy import LazyTable


class HistoryShard(NamedTuple):
    """Not yet read, so that a worker can do that."""

    users: LazyTable
    lines: LazyTable
    orders: LazyTable

    def read(self) -> History:
        users = self.users.arrays("user")["user"]
        return History.of(users, self.lines.arrays(), self.orders.arrays())


def history_shards(users: LazyTable, lines: LazyTable, orders: LazyTable) -> list[HistoryShard]:
    return list(map(HistoryShard, users.shards(), lines.shards(), orders.shards(), strict=True))


def with_layer(layer: Layer, columns: Columns) -> pa.Table:
    rows = len(next(iter(columns.values())))
    return pa.table({"layer": np.full(rows, layer.number, np.int8), **columns})


def sums_by_layer(
    parts: Iterable[pa.Table], layers: Sequence[Layer], keys: Sequence[str], device: Device
) -> list[Columns]:
    """For each layer, the shards' counts summed by the keys."""
    totals: dict[Layer, list[pa.Table]] = {layer: [] for layer in layers}
    for some in batched(parts, PARTS_AT_ONCE - 1, strict=False):
        for layer, total in totals.items():
            own = (LazyTable.of(part).where(layer=layer.number).read() for part in some)
            total[:] = [add_up([*total, *(p.drop_columns("layer") for p in own)], keys, device)]
    return [arrays(total) for (total,) in totals.values()]


def item_sums(
    shard: HistoryShard, layers: Sequence[Layer], preset: Preset, facts: Facts
) -> pa.Table:
    def count(history: History, layer: Layer) -> Columns:
        last_day = min(layer.day, facts.last_day) if by_date else None
        lines = item_counts.ITEM_COUNTS.compute(preset.groups, history, last_day)
        return item_counts.sums_by_item(history.line("item"), lines, facts.items)

    whole, by_date = shard.read(), preset.cuts_by_date(facts)
    return pa.concat_tables(
        with_layer(layer, count(whole.in_layer(layer), layer)) for layer in layers
    )


def item_histograms(shard: HistoryShard, layers: Sequence[Layer]) -> pa.Table:
    whole = shard.read()
    return pa.concat_tables(
        with_layer(layer, item_counts.histograms(whole.in_layer(layer))) for layer in layers
    )


def time_slots(shard: LazyTable, layers: Sequence[Layer]) -> pa.Table:
    orders, parts = shard.arrays(), []
    starts = segments.run_starts(orders["user"])
    for layer in layers:
        length = np.repeat(history_lengths(orders, starts, layer), np.diff(starts))
        counts = date_time.slot_counts(rows_of(orders, orders["order_number"] <= length))
        parts.append(with_layer(layer, counts))
    return pa.concat_tables(parts)

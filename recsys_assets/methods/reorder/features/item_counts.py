"""What one shard contributes to the item features: sums and histograms, which shards add up."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.methods.reorder.features.base import Features
from recsys_assets.methods.reorder.history import History

ITEM_COUNTS = Features()  # each function gives, for every line, what it adds to its item's sums
RECENT_DAYS = (2, 7, 28)
DISTRIBUTIONS = ("order_days", "onb_diff", "pos_cart", "together", "streak")


@ITEM_COUNTS.group("core")
def purchases(history: History, last_day: int | None) -> Columns:
    first, followed = ~history.pairs.is_repeat, history.back >= 2
    again_at_once = history.orders_to_next == 1
    columns = {
        "purchases": np.ones(len(first), np.float32),
        "buyers": first,
        "once": first & np.isnan(history.orders_to_next),
        "gap_days": np.nan_to_num(history.gap_days),
        "positions": history.line("position"),
        "sizes": history.line("size"),
        "orders_since_first": first * (history.back - 1),
        "first_chance": first & followed,
        "first_cnt": first & again_at_once,
        "1_chance": followed,
        "1_cnt": again_at_once,
        "10_chance": (history.back >= 3) & ~again_at_once,
        "10_cnt": history.orders_to_next == 2,
    }
    if last_day is not None:
        columns |= {f"last_{days}": history.line("day") > last_day - days for days in RECENT_DAYS}
    return columns


@ITEM_COUNTS.group("published")
def repeats_and_weekdays(history: History, last_day: int | None) -> Columns:
    columns = {f"dow_{dow}": history.line("dow") == dow for dow in range(7)}
    for n in range(2, 6):
        chance = history.pairs.is_repeat & (history.back > n)
        columns |= {f"n{n}_chance": chance, f"n{n}_cnt": chance & (history.gap_orders <= n)}
    return columns


def sums_by_item(item: Array, columns: Columns, items: int) -> Columns:
    present = np.flatnonzero(segments.counts(item, items))
    sums = {name: segments.sums(item, values, items)[present] for name, values in columns.items()}
    return {"item": present.astype(np.int32), **sums}


def histograms(history: History) -> Columns:
    """How often each item has each value, for each of the distributions."""
    samples = (
        history.gap_days,
        history.gap_orders,
        history.line("position"),
        history.line("size"),
        history.run,
    )
    parts = []
    for number, values in enumerate(samples):
        has_value = ~np.isnan(values)
        cell = history.line("item")[has_value].astype(np.int64) << 32 | values[has_value].astype(
            np.int64
        )
        cell, count = np.unique(cell, return_counts=True)
        parts.append(
            np.stack(
                [np.full(len(cell), number), cell >> 32, cell, count],
                dtype=np.int32,
                casting="unsafe",
            )
        )
    return dict(zip(("distribution", "item", "value", "count"), np.hstack(parts), strict=True))

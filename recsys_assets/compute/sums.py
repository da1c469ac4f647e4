"""Adds up the shards' counts in the frame library, which is pandas or cudf."""

from collections.abc import Iterable, Sequence
from itertools import batched, pairwise

import numpy as np
import pyarrow as pa

from recsys_assets.compute.device import Device, to_arrow

ROWS_PER_PIECE = 1 << 17  # its hash table stays in the processor's cache
SAMPLE_STEP = 1 << 9
PARTS_AT_ONCE = 16


def add_up(parts: Iterable[pa.Table], keys: Sequence[str], device: Device) -> pa.Table:
    """The sum of every other column, in the order of the keys. Each part is sorted by the first
    key. Only a few parts are held at a time, however many pieces the log has."""
    total: list[pa.Table] = []
    for some in batched(parts, PARTS_AT_ONCE, strict=False):
        total = [_in_ranges([*total, *some], keys, device)]
    return total[0]


def _in_ranges(parts: Sequence[pa.Table], keys: Sequence[str], device: Device) -> pa.Table:
    """A range of the first key at a time, which is all that a GPU has to hold."""
    leading = [part[keys[0]].to_numpy() for part in parts]
    sample = np.sort(np.concatenate([key[::SAMPLE_STEP] for key in leading]))
    edges = np.unique(sample[:: ROWS_PER_PIECE // SAMPLE_STEP])[1:]
    cuts = [pairwise([0, *np.searchsorted(key, edges), len(key)]) for key in leading]

    def add_piece(spans: Sequence[tuple[int, int]]) -> pa.Table:
        rows = pa.concat_tables(p[start:end] for p, (start, end) in zip(parts, spans, strict=True))
        sums = device.to_frame(rows).groupby(list(keys), sort=False).sum()
        return to_arrow(sums.reset_index().sort_values(list(keys)))

    return pa.concat_tables(device.map(add_piece, zip(*cuts, strict=True)))

"""Adds up the shards' counts in the frame library, which is pandas or cudf."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from recsys_assets.compute.device import Device, to_arrow

ROWS_PER_PIECE = 1 << 17  # its hash table stays in the processor's cache
SAMPLE_STEP = 1 << 9


def add_up(parts: Sequence[pa.Table], keys: Sequence[str], device: Device) -> pa.Table:
    """The sum of every other column, in the order of the keys. Each part is sorted by the first
    key, so the work is cut into ranges of it, and a GPU holds one range at a time."""
    leading = [part[keys[0]].to_numpy() for part in parts]
    sample = np.sort(np.concatenate([key[::SAMPLE_STEP] for key in leading]))
    edges = np.unique(sample[:: ROWS_PER_PIECE // SAMPLE_STEP])[1:]
    cuts = [pairwise([0, *np.searchsorted(key, edges), len(key)]) for key in leading]

    def add_piece(spans: Sequence[tuple[int, int]]) -> pa.Table:
        rows = pa.concat_tables(p[start:end] for p, (start, end) in zip(parts, spans, strict=True))
        sums = device.to_frame(rows).groupby(list(keys), sort=False).sum()
        return to_arrow(sums.reset_index().sort_values(list(keys)))

    return pa.concat_tables(device.map(add_piece, zip(*cuts, strict=True)))

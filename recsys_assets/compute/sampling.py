"""Random numbers tied to real ids, so that a user's draw does not depend on who else is there."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_assets.compute.kernel import Array, kernel


def hash_text(values: pa.Array | pa.ChunkedArray) -> Array:
    return pd.util.hash_array(values.to_numpy(zero_copy_only=False), categorize=False)


def hash_rows(*columns: Array) -> Array:
    """One hash for each row of these columns of numbers."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        bits = column.astype(np.float64).view(np.uint64) if column.dtype.kind == "f" else column
        hashes = pd.util.hash_array(hashes + bits.astype(np.uint64) + np.uint64(1))
    return hashes


def hash_batch(rows: pa.RecordBatch) -> Array:
    """One hash for each row of texts, numbers and times, without making Python objects."""
    columns, missing = [], np.zeros(len(rows), np.uint64)
    for column in rows.columns:
        if pa.types.is_string(column.type):
            values = _hash_strings(column)
        else:
            plain = (
                column.view(pa.int32() if column.type == pa.date32() else pa.int64())
                if pa.types.is_temporal(column.type)
                else column
            )
            values = plain.fill_null(pa.scalar(0).cast(plain.type)).to_numpy(zero_copy_only=False)
        columns.append(values)
        missing = 2 * missing + column.is_null().to_numpy(zero_copy_only=False)
    return hash_rows(*columns, missing)


def _hash_strings(texts: pa.StringArray) -> Array:
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int32)[texts.offset :][: len(texts) + 1]
    return _fnv(starts.astype(np.uint32), np.frombuffer(data or b"", np.uint8))


@kernel
def _fnv(starts: Array, data: Array) -> Array:
    hashes = np.empty(len(starts) - 1, np.uint64)
    for row in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(starts[row], starts[row + 1]):
            value = (value ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
        hashes[row] = value
    return hashes


def draw(hashes: Array, *salts: int | Array) -> Array:
    """A number in [0, 1) for each hash. Other salts give independent numbers."""
    for salt in salts:
        hashes = pd.util.hash_array(hashes + np.asarray(salt).astype(np.uint64))
    return (hashes >> np.uint64(11)) / 2.0**53


def within_budget(draws: Array, costs: Array, budget: float) -> Array:
    """Marks the rows with the lowest draws, up to the one whose cost reaches the budget."""
    order = np.argsort(draws, kind="stable")
    chosen = np.zeros(len(draws), bool)
    chosen[order[np.cumsum(costs[order]) - costs[order] < budget]] = True
    return chosen

"""Random numbers tied to real ids, so that a user's draw does not depend on who else is there."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_assets.compute import texts
from recsys_assets.compute.kernel import Array

TEXTS_AT_ONCE = 1 << 18


def hash_text(values: pa.Array | pa.ChunkedArray) -> Array:
    """A part at a time, since pandas makes a Python object of each text."""
    parts = (
        values[start : start + TEXTS_AT_ONCE] for start in range(0, len(values) or 1, TEXTS_AT_ONCE)
    )
    return np.concatenate(
        [
            pd.util.hash_array(part.to_numpy(zero_copy_only=False), categorize=False)
            for part in parts
        ]
    )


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
            values = texts.hashes(column)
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

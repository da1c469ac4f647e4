"""Random numbers tied to real ids, so that a user's draw does not depend on who else is there."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_assets.compute.kernel import Array


def hash_text(values: pa.Array | pa.ChunkedArray) -> Array:
    return pd.util.hash_array(values.to_numpy(zero_copy_only=False), categorize=False)


def hash_rows(*columns: Array) -> Array:
    """One hash for each row of these columns of numbers."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        bits = column.astype(np.float64).view(np.uint64) if column.dtype.kind == "f" else column
        hashes = pd.util.hash_array(hashes + bits.astype(np.uint64) + np.uint64(1))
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

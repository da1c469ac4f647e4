"""Products of sparse matrices that would not fit in memory unless pruned as they are made."""

from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np
from scipy.sparse import csr_array, vstack

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns

STEPS_PER_CHUNK = 4_000_000


def matrix(rows: Array, columns: Array, values: Array | float, shape: tuple[int, int]) -> csr_array:
    """Repeated cells add up."""
    data = np.broadcast_to(np.asarray(values, np.float32), len(rows))
    return csr_array((data, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def product(left: csr_array, right: csr_array, least: float = 0, most: int = 0) -> csr_array:
    """`left @ right`, with only the cells of at least `least`, and each row's `most` largest."""
    steps = segments.starts_from_sizes(np.diff(right.indptr)[left.indices])[left.indptr]
    cuts = np.searchsorted(steps, np.arange(STEPS_PER_CHUNK, steps[-1], STEPS_PER_CHUNK))
    edges = [0, *cuts, left.shape[0]]
    chunks = [prune(left[start:end] @ right, least, most) for start, end in pairwise(edges)]
    return vstack(chunks, format="csr")


def prune(cells: csr_array, least: float = 0, most: int = 0) -> csr_array:
    if least:
        cells.data[cells.data < least] = 0
    if most:
        cells.data *= segments.largest(cells.data, cells.indptr, most)
    cells.eliminate_zeros()
    cells.sort_indices()
    return cells.copy()  # frees the room of what was dropped


def values_at(cells: csr_array, rows: Array, columns: Array, otherwise: float = 0) -> Array:
    found = segments.find(cells.indptr.astype(np.int64), cells.indices, rows, columns)
    return segments.take(cells.data, found, otherwise)


def row_numbers(cells: csr_array) -> Array:
    return segments.owners(cells.indptr)


def side_by_side(row_name: str, column_name: str, **matrices: csr_array) -> Columns:
    """The cells that any of these positive matrices has, as a table, with 0 where one lacks it."""
    union = reduce(add, matrices.values())
    rows, columns = row_numbers(union), union.indices
    values = {name: values_at(cells, rows, columns) for name, cells in matrices.items()}
    return {row_name: rows, column_name: columns, **values}

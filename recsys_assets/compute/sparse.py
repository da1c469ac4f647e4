"""Products of sparse matrices that would not fit in memory unless pruned as they are made."""

from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np
from scipy.sparse import csr_array, vstack

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns, kernel

STEPS_PER_CHUNK = 4_000_000
LAST_COLUMN = 2**31 - 1
TINY, LEAST = 1e-36, 1e-28  # the first keeps a sum from being 0, and the second from counting
Parts = tuple[Array, Array, Array]  # the values, their columns, and where each row starts


def matrix(rows: Array, columns: Array, values: Array | float, shape: tuple[int, int]) -> csr_array:
    """Repeated cells add up."""
    data = np.broadcast_to(np.asarray(values, np.float32), len(rows))
    return csr_array((data, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def product(left: csr_array, right: csr_array, least: float) -> csr_array:
    """`left @ right`, with only the cells of at least `least`."""
    steps = segments.starts_from_sizes(np.diff(right.indptr)[left.indices])[left.indptr]
    cuts = np.searchsorted(steps, np.arange(STEPS_PER_CHUNK, steps[-1], STEPS_PER_CHUNK))
    edges = [0, *cuts, left.shape[0]]
    chunks = [prune(left[start:end] @ right, least) for start, end in pairwise(edges)]
    return vstack(chunks, format="csr")


def best_of_product(
    left: csr_array,
    right: csr_array,
    most: int | Array,
    weights: Array,
    barred: csr_array | None = None,
) -> csr_array:
    """Of matrices with no negative cell: the `most` largest cells in each row of `left @ right`,
    each times its column's weight, without those that `barred` has. Ties go to the first column."""
    shape = (left.shape[0], right.shape[1])
    barred = csr_array(shape) if barred is None else barred
    places = segments.starts_from_sizes(np.broadcast_to(most, shape[0]))
    keys = _best(_parts(left), _parts(right), _parts(barred), segments.floats(weights), places)
    values, columns = (
        (keys >> 32).astype(np.int32).view(np.float32),
        LAST_COLUMN - keys.astype(np.int32),
    )
    return prune(csr_array((values, columns * (keys > 0), places.astype(np.int32)), shape))


def product_at(left: csr_array, right: csr_array, rows: Array, columns: Array) -> Array:
    """These cells of `left @ right`. `rows` is sorted."""
    starts = segments.starts_of(rows, np.arange(left.shape[0]))
    return _product_at(_parts(left), _parts(right), right.shape[1], starts, np.array(columns, "i4"))


def dots(left: csr_array, right: csr_array, rows: Array, columns: Array) -> Array:
    """These cells of `left @ right.T`, for a `right` with few cells in a row. `rows` is sorted."""
    starts = segments.starts_of(rows, np.arange(left.shape[0]))
    return _dots(_parts(left), _parts(right), right.shape[1], starts, np.array(columns, "i4"))


def prune(cells: csr_array, least: float = 0, most: int = 0) -> csr_array:
    if least:
        cells.data[cells.data < least] = 0
    if most:
        cells.data *= segments.largest(cells.data, cells.indptr, most)
    cells.eliminate_zeros()
    cells.sort_indices()
    return cells.copy()  # frees the room of what was dropped


def unit_rows(cells: csr_array) -> csr_array:
    """Scales each row to length 1, in place."""
    lengths = np.sqrt(segments.total(cells.data**2, cells.indptr.astype(np.int64)))
    cells.data = segments.ratio(cells.data, lengths[row_numbers(cells)], 0)
    return cells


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


def _parts(cells: csr_array) -> Parts:
    """Always the same types, so that each kernel compiles once. Unsigned indices are quicker."""
    return (
        np.require(cells.data, np.float32, ["C", "W"]),
        np.require(cells.indices, np.int32, ["C", "W"]).view(np.uint32),
        cells.indptr.astype(np.uint32),
    )


@kernel
def _best(left: Parts, right: Parts, barred: Parts, weights: Array, places: Array) -> Array:
    """Fills each row's places with keys, or leaves them 0. A key is a cell's bits followed by its
    column's complement, so that one comparison goes by value and breaks ties."""
    values, columns, starts = right
    sums, touched = np.zeros(len(weights), np.float32), np.empty(len(weights) + 1, np.uint32)
    keys = np.zeros(places[-1], np.int64)
    for row in range(len(places) - 1):
        count, heap = 0, keys[places[row] : places[row + 1]]  # its smallest key is first
        if not len(heap):
            continue
        for cell in range(left[2][row], left[2][row + 1]):
            middle, factor = left[1][cell], left[0][cell]
            for other in range(starts[middle], starts[middle + 1]):
                column = touched[count] = columns[other]
                count += sums[column] == 0  # a branch here would be a coin toss
                sums[column] += factor * values[other] + np.float32(TINY)
        for cell in range(barred[2][row], barred[2][row + 1]):
            sums[barred[1][cell]] = 0
        for column in touched[:count]:
            value, sums[column] = sums[column] * weights[column], 0
            key = np.int64(np.float32(value).view(np.int32)) << 32 | (LAST_COLUMN - column)
            if value > LEAST and key > heap[0]:
                place = 0
                while 2 * place + 1 < len(heap):
                    child = 2 * place + 1
                    child += heap[min(child + 1, len(heap) - 1)] < heap[child]
                    if heap[child] > key:
                        break
                    heap[place], place = heap[child], child
                heap[place] = key
    return keys


@kernel
def _product_at(left: Parts, right: Parts, width: int, starts: Array, columns: Array) -> Array:
    values, right_columns, right_starts = right
    sums, result = np.zeros(width, np.float32), np.empty(len(columns), np.float32)
    for row in range(len(starts) - 1):
        if starts[row] == starts[row + 1]:
            continue
        for wanted in range(starts[row], starts[row + 1]):
            sums[columns[wanted]] = 0
        for cell in range(left[2][row], left[2][row + 1]):
            middle, factor = left[1][cell], left[0][cell]
            for other in range(right_starts[middle], right_starts[middle + 1]):
                sums[right_columns[other]] += factor * values[other]
        for wanted in range(starts[row], starts[row + 1]):
            result[wanted] = sums[columns[wanted]]
    return result


@kernel
def _dots(left: Parts, right: Parts, width: int, starts: Array, columns: Array) -> Array:
    dense, result = np.zeros(width, np.float32), np.zeros(len(columns), np.float32)
    for row in range(len(starts) - 1):
        for cell in range(left[2][row], left[2][row + 1]):
            dense[left[1][cell]] = left[0][cell]
        for wanted in range(starts[row], starts[row + 1]):
            for cell in range(right[2][columns[wanted]], right[2][columns[wanted] + 1]):
                result[wanted] += dense[right[1][cell]] * right[0][cell]
        for cell in range(left[2][row], left[2][row + 1]):
            dense[left[1][cell]] = 0
    return result

"""Products of sparse matrices that would not fit in memory unless pruned as they are made."""

from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np
from scipy.sparse import csr_array, vstack

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns, kernel

STEPS_PER_CHUNK = 4_000_000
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
    """The `most` largest positive cells in each row of `left @ right`, with each column times its
    weight, and without the cells that `barred` has. Ties go to the earlier column."""
    shape = (left.shape[0], right.shape[1])
    barred = csr_array(shape) if barred is None else barred
    limits = np.broadcast_to(most, shape[0]).astype(np.int32)
    cells = _best(_parts(left), _parts(right), _parts(barred), segments.floats(weights), limits)
    best = csr_array(cells, shape)
    best.sort_indices()
    return best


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
    """Always the same types, so that each kernel compiles once."""
    return (
        np.require(cells.data, np.float32, ["C", "W"]),
        np.require(cells.indices, np.int32, ["C", "W"]),
        cells.indptr.astype(np.int64),
    )


@kernel
def _best(left: Parts, right: Parts, barred: Parts, weights: Array, most: Array) -> Parts:
    rows = len(left[2]) - 1
    sums, seen_in = np.zeros(len(weights), np.float32), np.full(len(weights), -1, np.int32)
    touched = np.empty(len(weights), np.int32)
    values, columns = np.empty(most.sum() + 1, np.float32), np.empty(most.sum() + 1, np.int32)
    starts = np.zeros(rows + 1, np.int32)
    for row in range(rows):
        count, starts[row + 1] = 0, starts[row]
        if most[row] == 0:
            continue
        for cell in range(barred[2][row], barred[2][row + 1]):
            seen_in[barred[1][cell]] = row  # so it never joins the touched
        for cell in range(left[2][row], left[2][row + 1]):
            middle, factor = left[1][cell], left[0][cell]
            for other in range(right[2][middle], right[2][middle + 1]):
                column = right[1][other]
                if seen_in[column] != row:
                    seen_in[column], sums[column], touched[count] = row, 0, column
                    count += 1
                sums[column] += factor * right[0][other]
        begin = end = starts[row]
        for column in touched[:count]:
            value, place = sums[column] * weights[column], end
            if value <= 0:
                continue
            while place > begin and (
                values[place - 1] < value
                or (values[place - 1] == value and columns[place - 1] > column)
            ):
                values[place], columns[place] = values[place - 1], columns[place - 1]
                place -= 1
            values[place], columns[place] = value, column
            end = min(end + 1, begin + most[row])
        starts[row + 1] = end
    return values[: starts[rows]].copy(), columns[: starts[rows]].copy(), starts


@kernel
def _product_at(left: Parts, right: Parts, width: int, starts: Array, columns: Array) -> Array:
    sums, result = np.zeros(width, np.float32), np.empty(len(columns), np.float32)
    for row in range(len(starts) - 1):
        if starts[row] == starts[row + 1]:
            continue
        for wanted in range(starts[row], starts[row + 1]):
            sums[columns[wanted]] = 0
        for cell in range(left[2][row], left[2][row + 1]):
            middle, factor = left[1][cell], left[0][cell]
            for other in range(right[2][middle], right[2][middle + 1]):
                sums[right[1][other]] += factor * right[0][other]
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

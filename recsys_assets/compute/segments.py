"""Group-by for rows that are already contiguous. Segment i is rows `starts[i]:starts[i + 1]`."""

from typing import NamedTuple

import numpy as np

from recsys_assets.compute.kernel import Array, Columns, kernel


class Summary(NamedTuple):
    """Statistics of each segment's values. NaN is skipped, and a statistic of nothing is NaN."""

    sum: Array
    min: Array
    max: Array
    mean: Array
    std: Array


def rows_of(columns: Columns, rows: Array | slice) -> Columns:
    if isinstance(rows, np.ndarray):  # or NumPy would convert them again for each column
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
    return {name: column[rows] for name, column in columns.items()}


def floats(values: Array) -> Array:
    return _read_only(values, np.float32)


def _read_only(values: Array, kind: type) -> Array:
    """Always one array type, so that each kernel compiles once."""
    view: Array = np.ascontiguousarray(values, kind).view()
    view.flags.writeable = False
    return view


def ratio(top: Array | float, bottom: Array | float, otherwise: float = np.nan) -> Array:
    """Division that yields `otherwise`, never an infinity, where the bottom is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        result = np.divide(top, bottom, dtype=np.float32)
    np.copyto(result, otherwise, where=np.equal(bottom, 0))
    return result


def only(mask: Array, values: Array | float) -> Array:
    """The values where the mask holds, and NaN elsewhere."""
    return np.where(mask, np.asarray(values, np.float32), np.float32(np.nan))


def starts_from_sizes(sizes: Array) -> Array:
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def starts_of(keys: Array, wanted: Array) -> Array:
    """Segments of sorted keys, one for each wanted key. Every key must be among the wanted."""
    return np.append(np.searchsorted(keys, wanted.astype(keys.dtype)), len(keys))


def is_first(*keys: Array) -> Array:
    """Marks each row in which any of the keys differs from the row before."""
    first = np.zeros(len(keys[0]), bool)
    first[:1] = True
    for key in keys:
        first[1:] |= key[1:] != key[:-1]
    return first


def run_starts(*keys: Array) -> Array:
    return np.append(np.flatnonzero(is_first(*keys)), len(keys[0]))


def owners(starts: Array) -> Array:
    """Each row's segment."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def positions(starts: Array) -> Array:
    """Each row's place in its segment, from 0."""
    first = np.repeat(starts[:-1].astype(np.int32), np.diff(starts))
    return np.arange(starts[-1], dtype=np.int32) - first


def order_by(*keys: Array) -> Array:
    """The stable order by keys of small range, such as users and items, in linear time."""
    order, moved = np.arange(len(keys[0]), dtype=np.int32), False
    for key in reversed(keys):
        if moved := moved or bool(np.any(key[1:] < key[:-1])):  # logs often come sorted by day
            order = _counting_sort(np.subtract(key, key.min(), dtype=np.int32), order)
    return order


def grouped(groups: Array, count: int) -> tuple[Array, Array]:
    """The stable order of rows by their group, a number below `count`, and the groups' segments."""
    return order_by(groups), starts_from_sizes(counts(groups, count))


def counts(codes: Array, size: int) -> Array:
    """How often each number below `size` occurs; -1 is ignored. `bincount` would copy to int64."""
    return add_counts(codes, np.zeros(size, np.int32))


def add_counts(codes: Array, so_far: Array) -> Array:
    return _counts(_read_only(codes, np.int32), so_far)


def sums(codes: Array, values: Array, size: int) -> Array:
    """The values added up by their codes. `bincount` would copy both to 64 bits."""
    own = _read_only(values, np.bool_) if values.dtype == bool else floats(values)
    return _sums(_read_only(codes, np.int32).view(np.uint32), own, size)


def total(values: Array, starts: Array) -> Array:
    return _total(floats(values), starts)


def summary(values: Array, starts: Array) -> Summary:
    return Summary(*_summary(floats(values), starts))


def median(values: Array, starts: Array) -> Array:
    return _median(floats(values), starts)


def statistics(values: Array, starts: Array, *names: str) -> dict[str, Array]:
    """The named fields of `Summary`, and the median, which costs a sort, only when asked for."""
    known = summary(values, starts)._asdict()
    return {name: median(values, starts) if name == "median" else known[name] for name in names}


def find(starts: Array, keys: Array, segment: Array, wanted: Array) -> Array:
    """The row of each wanted key within its segment, whose keys are sorted; -1 if absent."""
    return _search(starts, keys, segment, wanted, exactly=True)


def after(starts: Array, keys: Array, segment: Array, wanted: Array) -> Array:
    """Like `find`, but the row after the segment's last key that is at most the wanted one."""
    return _search(starts, keys, segment, wanted, exactly=False)


def _search(starts: Array, keys: Array, segment: Array, wanted: Array, exactly: bool) -> Array:
    keys, segment, wanted = (_read_only(each, np.int32) for each in (keys, segment, wanted))
    return _find(starts, keys, segment, wanted, exactly)


def take(values: Array, rows: Array, otherwise: float = np.nan) -> Array:
    """`values[rows]`, where a row of -1 yields `otherwise`."""
    return np.append(floats(values), np.float32(otherwise))[rows]


def look_up(values: Array, codes: Array) -> Array:
    """`values[codes]` for a whole log. NumPy is slow with indices of 32 bits, or copies them."""
    result = np.empty(len(codes), values.dtype)
    for start in range(0, len(codes), 1 << 16):
        part = slice(start, start + (1 << 16))
        values.take(codes[part], out=result[part], mode="wrap")  # other modes buffer `out`
    return result


def expand(starts: Array, segment: Array) -> tuple[Array, Array]:
    """All rows of each given segment, one segment after the other, and where each begins."""
    new_starts = starts_from_sizes(np.diff(starts)[segment])
    return np.repeat(starts[segment], np.diff(new_starts)) + positions(new_starts), new_starts


def rows_with(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """The rows of sorted keys that hold a wanted key, and which of the wanted each one holds."""
    bounds = [np.searchsorted(keys, wanted.astype(keys.dtype), side) for side in ("left", "right")]
    rows, starts = expand(np.stack(bounds, 1).ravel(), 2 * np.arange(len(wanted)))
    return rows, owners(starts)


def largest(values: Array, starts: Array, most: int) -> Array:
    """Marks the `most` largest values of each segment. Ties go to the earlier row."""
    return _largest(floats(values), starts.astype(np.int64), most)


@kernel
def _counts(codes: Array, result: Array) -> Array:
    for code in codes:
        if 0 <= code < len(result):
            result[code] += 1
    return result


@kernel
def _sums(codes: Array, values: Array, size: int) -> Array:
    result = np.zeros(size)
    for row in range(len(codes)):
        result[codes[row]] += values[row]
    return result


@kernel
def _largest(values: Array, starts: Array, most: int) -> Array:
    marked = np.zeros(len(values), np.bool_)
    best = np.empty(most + 1, np.int64)
    for segment in range(len(starts) - 1):
        count, all_fit = 0, starts[segment + 1] - starts[segment] <= most
        for row in range(starts[segment], starts[segment + 1]):
            place = count
            while not all_fit and place > 0 and values[best[place - 1]] < values[row]:
                best[place] = best[place - 1]
                place -= 1
            best[place] = row
            count = min(count + 1, most)
        for place in range(count):
            marked[best[place]] = True
    return marked


@kernel
def _counting_sort(key: Array, order: Array) -> Array:
    highest = 0
    for value in key:
        highest = max(highest, value)
    slot = np.zeros(highest + 2, np.int32)
    for value in key:
        slot[value + 1] += 1
    for value in range(highest):
        slot[value + 1] += slot[value]
    result = np.empty(len(order), np.int32)
    for row in order:
        result[slot[key[row]]] = row
        slot[key[row]] += 1
    return result


@kernel
def _total(values: Array, starts: Array) -> Array:
    result = np.empty(len(starts) - 1, np.float32)
    for segment in range(len(result)):
        running = 0.0
        for row in range(starts[segment], starts[segment + 1]):
            running += values[row]
        result[segment] = running
    return result


@kernel
def _summary(values: Array, starts: Array) -> tuple[Array, ...]:
    size = len(starts) - 1
    sums, lows, highs = (
        np.empty(size, np.float32),
        np.empty(size, np.float32),
        np.empty(size, np.float32),
    )
    means, stds = np.empty(size, np.float32), np.empty(size, np.float32)
    for segment in range(size):
        count, running, squares, low, high = 0, 0.0, 0.0, np.inf, -np.inf
        for row in range(starts[segment], starts[segment + 1]):
            value = np.float64(values[row])
            if not np.isnan(value):
                count, running, squares = count + 1, running + value, squares + value * value
                low, high = min(low, value), max(high, value)
        if count == 0:
            running = low = high = np.nan
        sums[segment], lows[segment], highs[segment] = running, low, high
        means[segment] = running / count
        spread = max(squares - running * running / count, 0.0)
        stds[segment] = np.sqrt(spread / (count - 1)) if count > 1 else np.nan
    return sums, lows, highs, means, stds


@kernel
def _median(values: Array, starts: Array) -> Array:
    result = np.empty(len(starts) - 1, np.float32)
    known = np.empty(len(values), np.float32)
    for segment in range(len(result)):
        count = 0
        for row in range(starts[segment], starts[segment + 1]):
            if not np.isnan(values[row]):
                known[count] = values[row]
                count += 1
        if count > 2:
            known[:count].sort()
        result[segment] = (known[(count - 1) // 2] + known[count // 2]) / 2 if count else np.nan
    return result


@kernel
def _find(starts: Array, keys: Array, segment: Array, wanted: Array, exactly: bool) -> Array:
    result = np.empty(len(wanted), np.int32)
    for query in range(len(wanted)):
        low, key = np.uint64(starts[segment[query]]), wanted[query]
        size = np.uint64(starts[segment[query] + 1]) - low
        while size > 1:  # without a branch on the comparison, which would be a coin toss
            half = size >> np.uint64(1)
            low, size = low + half * np.uint64(keys[low + half] <= key), size - half
        if exactly:
            result[query] = np.int64(low) if size and keys[low] == key else -1
        else:
            result[query] = np.int64(low) + (1 if size and keys[low] <= key else 0)
    return result

"""Hashes, numbers and orders millions of ids where they lie in Arrow's buffers.

Arrow's own kernels keep no hash table between calls, and sort long ids several times as slowly.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array, kernel

LONG_TEXT = pa.large_string()  # a column of pa.string() ends at 2 GB
WORD = 8  # bytes
ROWS_AT_ONCE = 1 << 16
FIRST_BYTES = np.array([256**count - 1 for count in range(WORD)], np.uint64)  # masks of a word
IS_ALPHANUMERIC = np.array([bytes([byte]).isalnum() for byte in range(256)])
Buffers = tuple[Array, Array, Array]  # where each text starts, the bytes, and the word at each byte


def hashes(texts: pa.Array) -> Array:
    return _hashes(_buffers(texts))


class Dictionary:
    """Numbers texts, or any bytes, in the order in which they first come."""

    def __init__(self) -> None:
        self.size = 0
        self.starts, self.data = np.zeros(1, np.int64), np.empty(2 * WORD, np.uint8)
        self.slots = np.zeros(1, np.uint64)  # half of a hash, and 1 + its text's number

    def encode(self, texts: pa.Array) -> Array:
        codes = np.empty(len(texts), np.int32)
        for start in range(0, len(texts), ROWS_AT_ONCE):
            asked = _buffers(texts[start : start + ROWS_AT_ONCE])
            self._make_room(len(asked[0]) - 1, asked[0][-1] - asked[0][0])
            own = self.starts, self.data, _words(self.data)
            self.size = _encode(asked, _hashes(asked), own, self.slots, self.size, codes[start:])
        return codes

    def values(self) -> pa.LargeBinaryArray:
        starts = self.starts[: self.size + 1]
        buffers = [None, pa.py_buffer(starts), pa.py_buffer(self.data[: starts[-1]])]
        return pa.Array.from_buffers(pa.large_binary(), self.size, buffers)

    def _make_room(self, texts: int, size: int) -> None:
        used = self.starts[self.size]
        self.starts = _grown(self.starts, self.size + 1, texts)
        self.data = _grown(self.data, used, size)
        if (needed := 2 * (self.size + texts)) > len(self.slots):
            self.slots = _rehashed(self.slots, np.zeros(1 << needed.bit_length(), np.uint64))


def are_alphanumeric(texts: pa.Array) -> bool:
    starts, data, _ = _buffers(texts)
    return _all_marked(data[starts[0] : starts[-1]], IS_ALPHANUMERIC)


def is_ascending(texts: pa.Array) -> bool:
    return bool(to_mask(pc.less(texts[:-1], texts[1:])).all())


def in_order(texts: pa.Array) -> tuple[pa.Array, Array]:
    """The texts sorted, and where each of them stood."""
    if is_ascending(texts):
        return texts, np.arange(len(texts))
    order = np.argsort(_prefixes(*_buffers(texts)[:2]))  # which is enough for hashed and short ids
    if is_ascending(texts := texts.take(order)):
        return texts, order
    finer = pc.sort_indices(texts).to_numpy()
    return texts.take(finer), order[finer]


def search(known: pa.Array, asked: pa.Array) -> tuple[Array, Array]:
    """Both are sorted. For each asked text: how many known ones are less, and if it is known."""
    return _search(_buffers(known), _buffers(asked))


def _buffers(texts: pa.Array) -> Buffers:
    _, offsets, data = texts.buffers()
    is_large = texts.type in (LONG_TEXT, pa.large_binary())
    starts = np.frombuffer(offsets or bytes(WORD), np.int64 if is_large else np.int32)
    own = np.frombuffer(data or b"", np.uint8)
    own.flags.writeable = False  # always one type, so that each kernel compiles once
    return starts[texts.offset :][: len(texts) + 1].astype(np.int64), own, _words(own)


def _words(data: Array) -> Array:
    """Overlapping, so that a text at any offset can be read eight bytes at a time."""
    padded = data if len(data) > WORD else np.append(data, np.zeros(WORD + 1, np.uint8))
    words: Array = np.ndarray(len(padded) - WORD + 1, np.uint64, padded.data, strides=(1,))
    words.flags.writeable = False
    return words


def _grown(array: Array, used: int, more: int) -> Array:
    if used + more <= len(array):
        return array
    larger = np.empty(2 * (used + more) + WORD, array.dtype)  # untouched pages take no memory
    larger[:used] = array[:used]
    return larger


@kernel
def _all_marked(data: Array, marks: Array) -> bool:
    result = True
    for byte in data:
        result &= marks[byte]
    return result


@kernel
def _hashes(texts: Buffers) -> Array:
    starts, _, words = texts
    result, odd = np.empty(len(starts) - 1, np.uint64), np.uint64(0x9E3779B97F4A7C15)
    for row in range(len(result)):
        start, end = starts[row], starts[row + 1]
        value, last = np.uint64(end - start) * odd, np.uint64(0)
        if end - start < WORD:
            word = min(start, len(words) - 1)  # the last bytes start no word of their own
            shift = np.uint64(min(start - word, WORD - 1) * 8)
            last = words[np.uint64(word)] >> shift & FIRST_BYTES[end - start]
        else:
            for at in range(start, end - WORD, WORD):
                value = (value ^ words[np.uint64(at)]) * odd
                value ^= value >> np.uint64(32)
            last = words[np.uint64(end - WORD)]
        value = (value ^ last) * odd
        result[row] = (value ^ value >> np.uint64(32)) * odd
    return result


@kernel
def _encode(
    asked: Buffers, hashed: Array, own: Buffers, slots: Array, size: int, codes: Array
) -> int:
    """Open addressing. Returns the dictionary's new size."""
    (starts, data, words), (own_starts, own_data, own_words) = asked, own
    half, mask, one = np.uint64(32), np.uint64(len(slots) - 1), np.uint64(1)

    def short(words: Array, start: int) -> np.uint64:
        word = min(start, len(words) - 1)
        return words[np.uint64(word)] >> np.uint64(min(start - word, WORD - 1) * 8)

    for row in range(len(hashed)):
        start, length = starts[row], starts[row + 1] - starts[row]
        tag = hashed[row] >> half
        slot, code = tag & mask, -1
        while code < 0 and slots[slot]:
            if slots[slot] >> half == tag:
                other = int(np.int64(slots[slot] << half >> half)) - 1
                begin = own_starts[other]
                differs = np.uint64(own_starts[other + 1] - begin != length)
                if not differs and length < WORD:
                    differs = (short(words, start) ^ short(own_words, begin)) & FIRST_BYTES[length]
                elif not differs:
                    for word in range(0, length, WORD):
                        at = min(word, length - WORD)
                        differs |= words[np.uint64(start + at)] ^ own_words[np.uint64(begin + at)]
                code = -1 if differs else other
            slot = (slot + one) & mask
        if code < 0:
            code, begin, size = size, own_starts[size], size + 1
            for at in range(length):
                own_data[np.uint64(begin + at)] = data[np.uint64(start + at)]
            own_starts[size], slots[slot] = begin + length, tag << half | np.uint64(size)
        codes[row] = code
    return size


@kernel
def _rehashed(slots: Array, larger: Array) -> Array:
    mask = np.uint64(len(larger) - 1)
    for entry in slots:
        if entry:
            slot = entry >> np.uint64(32) & mask
            while larger[slot]:
                slot = (slot + np.uint64(1)) & mask
            larger[slot] = entry
    return larger


@kernel
def _prefixes(starts: Array, data: Array) -> Array:
    """Each text's first bytes, as a number that sorts as they do."""
    result = np.empty(len(starts) - 1, np.uint64)
    for row in range(len(result)):
        value = np.uint64(0)
        for at in range(starts[row], starts[row] + WORD):
            value = value << np.uint64(8) | np.uint64(data[at] if at < starts[row + 1] else 0)
        result[row] = value
    return result


@kernel
def _search(known: Buffers, asked: Buffers) -> tuple[Array, Array]:
    """Gallops on from the last place, so it is quick for few texts and for many."""
    (known_starts, known_data, known_words), (starts, data, words) = known, asked

    def compare(place: int, row: int) -> int:
        one, other, at = known_starts[place], starts[row], 0
        lengths = known_starts[place + 1] - one, starts[row + 1] - other
        shared = min(lengths)
        while at + WORD <= shared and known_words[one + at] == words[other + at]:
            at += WORD
        while at < shared and known_data[one + at] == data[other + at]:
            at += 1
        if at == shared:
            return lengths[0] - lengths[1]
        return -1 if known_data[one + at] < data[other + at] else 1

    size, low = len(known_starts) - 1, 0
    places, is_known = np.empty(len(starts) - 1, np.int32), np.empty(len(starts) - 1, np.bool_)
    for row in range(len(places)):
        high, step = low, 1
        while high < size and compare(high, row) < 0:
            low, high, step = high + 1, min(high + step, size), 2 * step
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if compare(middle, row) < 0 else (low, middle)
        places[row], is_known[row] = low, low < size and compare(low, row) == 0
    return places, is_known

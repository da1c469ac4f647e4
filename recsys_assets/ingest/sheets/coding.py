"""Turns columns that arrive in batches into texts, mostly distinct, and a code for each row."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.types import is_dictionary

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.threads import thread_count, thread_map
from recsys_assets.ingest.files.text import as_text

LEAST_WAITING_BYTES = 48 << 20
WAITING_PER_KNOWN = 6  # what is known is hashed again each time, so let more than that pile up
SAMPLE_ROWS, LEAST_REPEATING = 256, 0.4
UNVIEWED = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}  # views lack kernels


def encode(
    batches: Iterable[Sequence[pa.Array]], repeating: Sequence[bool], encoding: str | None = None
) -> list[tuple[pa.Array, Array]]:
    """One thread parses while others hash. A column that does not repeat is kept as it is."""
    with ThreadPoolExecutor(thread_count()) as pool:
        coders = [_Coder(pool) if repeats else _Keeper() for repeats in repeating]
        for batch in batches:
            for coder, column in zip(coders, batch, strict=True):
                coder.add(_plain(column))
        return thread_map(lambda coder: coder.finish(encoding), coders)


def _plain(column: pa.Array) -> pa.Array:
    column = column.dictionary_decode() if is_dictionary(column.type) else column
    column = column.storage if isinstance(column, pa.ExtensionArray) else column  # such as UUIDs
    return column.cast(UNVIEWED.get(column.type, column.type))


def _texts(parts: list[pa.Array], encoding: str | None) -> pa.Array:
    values = pa.chunked_array(parts or [pa.array([], pa.string())]).combine_chunks()
    return pc.utf8_trim_whitespace(as_text(values, encoding))


class _Keeper:
    def __init__(self) -> None:
        self.parts: list[pa.Array] = []

    def add(self, column: pa.Array) -> None:
        self.parts.append(column)

    def finish(self, encoding: str | None) -> tuple[pa.Array, Array]:
        texts = _texts(self.parts, encoding)
        return texts, np.arange(len(texts), dtype=np.int32)


class _Runs(NamedTuple):
    values: pa.Array
    lengths: Array | None  # None if each value is one row


class _Coder:
    def __init__(self, pool: Executor) -> None:
        self.pool = pool
        self.known: list[pa.Array] = []  # the dictionary, once there is one
        self.codes = [np.empty(0, np.int8)]
        self.waiting: list[_Runs] = []
        self.waiting_bytes = 0
        self.hashing: Future[None] = pool.submit(lambda: None)

    def add(self, column: pa.Array) -> None:
        self.waiting.append(_runs(column))
        self.waiting_bytes += self.waiting[-1].values.nbytes
        known_bytes = sum(known.nbytes for known in self.known)
        if self.waiting_bytes > LEAST_WAITING_BYTES + WAITING_PER_KNOWN * known_bytes:
            self.hashing.result()
            self.hashing = self.pool.submit(self._hash, self.waiting)
            self.waiting, self.waiting_bytes = [], 0

    def finish(self, encoding: str | None) -> tuple[pa.Array, Array]:
        self.hashing.result()
        if self.waiting:
            self._hash(self.waiting)
        texts = _texts(self.known, encoding)
        codes, self.codes = np.concatenate(self.codes), []
        return texts, codes

    def _hash(self, batches: list[_Runs]) -> None:
        # What is known comes first, so that it keeps its codes.
        entries = pa.chunked_array([*self.known, *(batch.values for batch in batches)])
        coded = entries.dictionary_encode(null_encoding="encode").combine_chunks()
        narrowest = np.min_scalar_type(-len(coded.dictionary) - 1)
        places = coded.indices.to_numpy().astype(narrowest, copy=False)
        start = sum(map(len, self.known))
        for values, lengths in batches:
            own = places[start : (start := start + len(values))]
            self.codes.append(own if lengths is None else np.repeat(own, lengths))
        self.known = [coded.dictionary]
        batches.clear()


def _runs(values: pa.Array) -> _Runs:
    """An order's rows repeat its date and user, and comparing is far cheaper than hashing."""
    can_compare = len(values) > SAMPLE_ROWS and not values.null_count
    if not can_compare or _repeats(values[:SAMPLE_ROWS]).mean() < LEAST_REPEATING:
        return _Runs(values, None)
    starts = np.flatnonzero(np.append(True, ~_repeats(values)))
    return _Runs(values.take(starts), np.diff(starts, append=len(values)).astype(np.int32))


def _repeats(values: pa.Array) -> Array:
    return to_mask(pc.equal(values[1:], values[:-1]))

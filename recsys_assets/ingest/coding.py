"""Turns columns that arrive in batches into their distinct texts and a code for each row."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.threads import thread_map
from recsys_assets.ingest.formats import as_text

BATCHES_AHEAD = 8
WAITING_BYTES = 400 << 20


def encode(batches: Iterable[Sequence[pa.Array]], width: int) -> list[tuple[pa.Array, Array]]:
    """One thread parses while another hashes."""
    coders = [_Coder() for _ in range(width)]

    def add(batch: Sequence[pa.Array]) -> None:
        for coder, column in zip(coders, batch, strict=True):
            coder.add(column)

    with ThreadPoolExecutor(1) as pool:
        tasks = []
        for batch in batches:
            tasks.append(pool.submit(add, batch))
            tasks[max(len(tasks) - BATCHES_AHEAD, 0)].result()
        for task in tasks:
            task.result()
    return thread_map(_Coder.finish, coders)


class _Coder:
    """Each batch is coded alone, which is quick. Their dictionaries are merged now and then."""

    def __init__(self) -> None:
        self.known: list[pa.Array] = []  # the merged dictionary, once there is one
        self.codes = [np.empty(0, np.int32)]
        self.waiting: list[pa.DictionaryArray] = []
        self.waiting_bytes = 0

    def add(self, column: pa.Array) -> None:
        plain = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        self.waiting.append(plain.dictionary_encode(null_encoding="encode"))
        self.waiting_bytes += self.waiting[-1].dictionary.nbytes
        if self.waiting_bytes > WAITING_BYTES + sum(known.nbytes for known in self.known):
            self._merge()

    def finish(self) -> tuple[pa.Array, Array]:
        if self.waiting:
            self._merge()
        texts = as_text(self.known[0]) if self.known else pa.array([], pa.string())
        codes, self.codes = np.concatenate(self.codes), []
        return pc.utf8_trim_whitespace(texts), codes

    def _merge(self) -> None:
        # What is known comes first, so that it keeps its codes.
        entries = pa.chunked_array([*self.known, *(batch.dictionary for batch in self.waiting)])
        merged = entries.dictionary_encode(null_encoding="encode").combine_chunks()
        places, start = merged.indices.to_numpy(), sum(map(len, self.known))
        while self.waiting:
            batch = self.waiting.pop(0)
            self.codes.append(places[start:].take(batch.indices.to_numpy()))
            start += len(batch.dictionary)
        self.known, self.waiting_bytes = [merged.dictionary], 0

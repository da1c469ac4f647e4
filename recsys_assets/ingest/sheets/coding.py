"""Turns a grid's columns into texts, mostly distinct, and a code for each row.

Each piece is coded alone, by any worker. Only its distinct texts are then looked up again.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.mapped import drop_pages
from recsys_assets.compute.segments import look_up
from recsys_assets.compute.spill import Spill
from recsys_assets.compute.texts import LONG_TEXT, Dictionary, in_order
from recsys_assets.compute.threads import thread_stream
from recsys_assets.errors import InputError
from recsys_assets.ingest.files.grid import Batches, Grid, Piece
from recsys_assets.ingest.files.text import as_text, decode

STREAMED_BYTES = 96 << 20  # a piece of what can only be read from its start
BYTES = (pa.binary(), pa.large_binary())
UNVIEWED = {pa.string_view(): LONG_TEXT, pa.binary_view(): pa.large_binary()}  # views lack kernels


class Coding(Enum):
    KEPT = auto()  # as it is, for a column that does not repeat
    DISTINCT = auto()
    SORTED = auto()  # and distinct, for ids, which every later run unites with other files'


class Coded(NamedTuple):
    values: pa.LargeBinaryArray
    codes: Array | None  # None if each value is one row
    is_text: bool  # or else its encoding has yet to be told


def encode(
    grid: Grid, wanted: Sequence[int], codings: Sequence[Coding], encoding: str | None = None
) -> list[tuple[pa.Array, Array]]:
    code, spill = partial(_code_piece, codings), grid.workspace.spill
    if pieces := grid.pieces(wanted):
        # A piece knows neither its line numbers nor whether it starts at a row. The whole does.
        with suppress(InputError, ValueError):
            return _merge(grid.workspace.workers.stream(code, pieces), codings, spill, encoding)
    return _merge(thread_stream(code, _in_pieces(grid.batches(wanted))), codings, spill, encoding)


def _in_pieces(batches: Batches) -> Iterator[Piece]:
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        if (size := size + sum(column.nbytes for column in batch)) > STREAMED_BYTES:
            yield partial(iter, waiting)
            waiting, size = [], 0
    yield partial(iter, waiting)


def _code_piece(codings: Sequence[Coding], piece: Piece) -> list[Coded]:
    coders = [_PieceCoder(coding) for coding in codings]
    for batch in piece():
        for coder, column in zip(coders, batch, strict=True):
            coder.add(_plain(column))
    return [coder.finish() for coder in coders]


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = _plain(column.dictionary).take(column.indices)
    column = column.storage if isinstance(column, pa.ExtensionArray) else column  # such as UUIDs
    return column.cast(UNVIEWED.get(column.type, column.type))


class _PieceCoder:
    def __init__(self, coding: Coding) -> None:
        self.dictionary = None if coding is Coding.KEPT else Dictionary()
        self.texts: list[pa.Array] = []
        self.typed: list[pa.Array] = []  # numbers and times, which are spelled once each
        self.codes, self.is_text = [np.empty(0, np.int32)], True

    def add(self, column: pa.Array) -> None:
        self.is_text = column.type not in BYTES
        if column.type not in (*BYTES, pa.string(), LONG_TEXT):
            self.typed.append(column)
            return
        filled = column.fill_null(pa.scalar("", column.type)) if column.null_count else column
        if self.dictionary:
            self.codes.append(self.dictionary.encode(filled))
        else:
            self.texts.append(filled.cast(pa.large_binary()))

    def finish(self) -> Coded:
        if self.typed:
            cells, codes = pa.concat_arrays(self.typed), None
            if self.dictionary:
                coded = cells.dictionary_encode(null_encoding="encode")
                cells, codes = coded.dictionary, coded.indices.to_numpy()
            return Coded(as_text(cells).cast(pa.large_binary()), codes, True)
        if not self.dictionary:
            return Coded(_joined(self.texts), None, self.is_text)
        codes = np.concatenate(self.codes, dtype=_narrowest(self.dictionary.size))
        return Coded(self.dictionary.values(), codes, self.is_text)


def _merge(
    pieces: Iterable[list[Coded]], codings: Sequence[Coding], spill: Spill, encoding: str | None
) -> list[tuple[pa.Array, Array]]:
    columns = [_Column(coding, spill) for coding in codings]
    for piece in pieces:
        for column, coded in zip(columns, piece, strict=True):
            column.add(coded)
        drop_pages()
    return [columns.pop(0).finish(encoding) for _ in codings]


class _Column:
    def __init__(self, coding: Coding, spill: Spill) -> None:
        self.coding, self.spill, self.is_text = coding, spill, True
        self.dictionary, self.kept = Dictionary(), list[pa.Array]()
        self.pieces: list[tuple[Array, Array]] = []  # where its values went, and its own codes

    def add(self, piece: Coded) -> None:
        self.is_text &= piece.is_text
        if piece.codes is None:
            self.kept.append(piece.values)
        else:
            places = self.dictionary.encode(piece.values)
            self.pieces.append((self.spill.hold(places), self.spill.hold(piece.codes)))

    def finish(self, encoding: str | None) -> tuple[pa.Array, Array]:
        values = _joined(self.kept) if self.coding is Coding.KEPT else self.dictionary.values()
        del self.dictionary, self.kept  # or the texts would be held three times below
        rank = np.arange(len(values), dtype=_narrowest(len(values)))
        if self.coding is Coding.SORTED:
            values, order = in_order(values)
            rank[order] = rank.copy()
        texts = values.view(LONG_TEXT) if self.is_text else decode(values, encoding)
        texts = pc.utf8_trim_whitespace(texts)
        if self.coding is Coding.KEPT:
            return texts, rank
        rows = sum(len(codes) for _, codes in self.pieces)
        return texts, self.spill.join(self._codes(rank), rows, rank.dtype)

    def _codes(self, rank: Array) -> Iterator[Array]:
        while self.pieces:
            places, codes = self.pieces.pop(0)
            yield look_up(look_up(rank, places), codes)


def _joined(parts: list[pa.Array]) -> pa.LargeBinaryArray:
    return (
        parts[0] if len(parts) == 1 else pa.concat_arrays([pa.array([], pa.large_binary()), *parts])
    )


def _narrowest(values: int) -> np.dtype:
    return np.min_scalar_type(-values - 1)

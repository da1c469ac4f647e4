"""Opens a file of any format, or a data frame, as grids of text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from recsys_assets.errors import InputError
from recsys_assets.ingest.files.delimited import text_grid
from recsys_assets.ingest.files.excel import excel_grids
from recsys_assets.ingest.files.grid import HEAD_ROWS, Batches, FindHeader, Grid, Piece
from recsys_assets.ingest.files.raw_file import RawFile

TEXT = (".csv", ".tsv", ".txt", ".tab", ".psv", ".dat", "")
EXCEL = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
PARQUET = (".parquet", ".pq")
AnyFrame = Any  # of pandas or Polars, an Arrow table, or whatever else offers an Arrow stream
BATCH_ROWS, PIECE_ROWS = 1 << 19, 3_000_000


def why_unreadable(file: RawFile) -> str:
    known = file.suffix in (*TEXT, *EXCEL, *PARQUET)
    return file.problem or ("" if known else "it is no CSV, TSV, Parquet or Excel file")


def open_grids(file: RawFile, encoding: str | None, find_header: FindHeader) -> list[Grid]:
    """One grid for each worksheet, and one for any other file."""
    if file.fetch:
        grids = [_query_grid(file)]
    elif file.suffix in PARQUET:
        grids = [_parquet_grid(file)]
    elif file.suffix in EXCEL:
        grids = excel_grids(file, find_header)
    else:
        grids = [text_grid(file, encoding, find_header)]
    return [_with_constants(grid, file.folder_cells) for grid in grids]


def frame_grid(frame: AnyFrame, name: str) -> Grid:
    """Columns that are in Arrow's format already, as most are, are read where they lie."""
    if isinstance(frame, pd.DataFrame):
        header = list(map(str, frame.columns))
        sample = frame.head(HEAD_ROWS).astype("str").fillna("").to_numpy().tolist()
    elif hasattr(frame, "__arrow_c_stream__"):
        try:
            frame = pa.table(frame)
        except pa.ArrowInvalid as error:
            raise InputError(f"{name} is no table that Arrow can read: {error}") from error
        header, sample = frame.column_names, _sample(frame[:HEAD_ROWS])
    else:
        raise InputError(
            f"{name} is a {type(frame).__name__}. Give a table of pandas, Polars or Arrow."
            + " Collect a lazy one first." * hasattr(frame, "collect")
        )

    def batches(wanted: Sequence[int]) -> Batches:
        is_arrow = isinstance(frame, pa.Table)
        columns = [frame[at] if is_arrow else _to_arrow(frame.iloc[:, at]) for at in wanted]
        table = pa.table(columns, list(map(str, range(len(wanted)))))
        return (batch.columns for batch in table.to_batches(BATCH_ROWS))

    return Grid(name, header, sample, batches)


def _to_arrow(column: pd.Series) -> pa.Array:
    if column.dtype != object:
        return pa.array(column, from_pandas=True)
    # It may mix numbers with text, so all becomes text, if possible once for each distinct value.
    may_hold_lists = pd.api.types.infer_dtype(column).startswith("mixed")
    codes, distinct = pd.factorize(column.astype("str") if may_hold_lists else column)
    return pa.DictionaryArray.from_arrays(codes, pa.array(distinct.astype("str")), mask=codes < 0)


def _parquet_grid(file: RawFile) -> Grid:
    source = file.seekable()
    with pq.ParquetFile(source, pre_buffer=False, buffer_size=1 << 16) as opened:
        names, first = opened.schema_arrow.names, next(opened.iter_batches(HEAD_ROWS), None)
        sizes = [opened.metadata.row_group(n).num_rows for n in range(opened.num_row_groups)]

    def batches(wanted: Sequence[int]) -> Batches:
        return _parquet_batches(source, [names[index] for index in wanted], None)

    def pieces(wanted: Sequence[int]) -> list[Piece]:
        chosen, piece = [names[index] for index in wanted], np.cumsum(sizes) // PIECE_ROWS
        groups = (np.flatnonzero(piece == each).tolist() for each in np.unique(piece))
        found: list[Piece] = [partial(_parquet_batches, source, chosen, each) for each in groups]
        return found if file.is_large_and_plain else []

    return Grid(file.name, names, _sample(first), batches, pieces=pieces)


def _parquet_batches(source: Path | BytesIO, names: list[str], groups: list[int] | None) -> Batches:
    with pq.ParquetFile(source, pre_buffer=False) as opened:
        for batch in opened.iter_batches(BATCH_ROWS, groups, list(dict.fromkeys(names))):
            yield batch.select(names).columns


def _query_grid(file: RawFile) -> Grid:
    if file.fetch and not file.path.exists():  # an earlier run has pulled it
        file.fetch()

    def whole_batches() -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(file.path)) as source:
            yield from pa.ipc.open_stream(source)

    def batches(wanted: Sequence[int]) -> Batches:
        return ([batch[at] for at in wanted] for batch in whole_batches())

    first = next(whole_batches())
    return Grid(file.name, first.schema.names, _sample(first[:HEAD_ROWS]), batches)


def _sample(rows: pa.RecordBatch | pa.Table | None) -> list[list[str]]:
    columns = [column.to_pylist() for column in rows.columns] if rows else []
    return [
        ["" if cell is None else str(cell) for cell in row] for row in zip(*columns, strict=True)
    ]


def _with_constants(grid: Grid, cells: Mapping[str, str]) -> Grid:
    cells = {name: cell for name, cell in cells.items() if name not in grid.header}
    if not cells or not grid.header:
        return grid
    width, constants = len(grid.header), list(cells.values())

    def batches(wanted: Sequence[int]) -> Batches:
        own = [index for index in wanted if index < width] or [0]
        for batch in grid.batches(own):
            yield [
                batch[own.index(at)]
                if at < width
                else pa.repeat(constants[at - width], len(batch[0]))
                for at in wanted
            ]

    sample = [[*row, *constants] for row in grid.sample if len(row) == width]
    header = [*grid.header, *cells]
    return replace(
        grid, header=header, sample=sample, batches=batches, own_columns=width, pieces=Grid.pieces
    )

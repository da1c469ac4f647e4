"""Opens a file of any format, or a data frame, as grids of text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from recsys_assets.ingest.files.delimited import text_grid
from recsys_assets.ingest.files.excel import excel_grids
from recsys_assets.ingest.files.grid import HEAD_ROWS, FindHeader, Grid
from recsys_assets.ingest.files.raw_file import RawFile

TEXT = (".csv", ".tsv", ".txt", ".tab", ".psv", ".dat", "")
EXCEL = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
PARQUET = (".parquet", ".pq")
BATCH_ROWS = 1 << 18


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


def frame_grid(frame: pd.DataFrame, name: str) -> Grid:
    def batches(wanted: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
        columns = [_to_arrow(frame.iloc[:, index]) for index in wanted]
        table = pa.table(columns, list(map(str, range(len(wanted)))))
        return (batch.columns for batch in table.to_batches(BATCH_ROWS))

    sample = frame.head(HEAD_ROWS).astype("str").fillna("").to_numpy().tolist()
    return Grid(name, list(map(str, frame.columns)), sample, batches)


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

    def batches(wanted: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
        chosen = [names[index] for index in wanted]
        with pq.ParquetFile(source) as opened:
            for batch in opened.iter_batches(BATCH_ROWS, columns=list(dict.fromkeys(chosen))):
                yield batch.select(chosen).columns

    return Grid(file.name, names, _sample(first), batches)


def _query_grid(file: RawFile) -> Grid:
    if file.fetch and not file.path.exists():  # an earlier run has pulled it
        file.fetch()

    def whole_batches() -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(file.path)) as source:
            yield from pa.ipc.open_stream(source)

    def batches(wanted: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
        return ([batch[at] for at in wanted] for batch in whole_batches())

    first = next(whole_batches())
    return Grid(file.name, first.schema.names, _sample(first[:HEAD_ROWS]), batches)


def _sample(rows: pa.RecordBatch | None) -> list[list[str]]:
    columns = [column.to_pylist() for column in rows.columns] if rows else []
    return [
        ["" if cell is None else str(cell) for cell in row] for row in zip(*columns, strict=True)
    ]


def _with_constants(grid: Grid, cells: Mapping[str, str]) -> Grid:
    cells = {name: cell for name, cell in cells.items() if name not in grid.header}
    if not cells or not grid.header:
        return grid
    width, constants = len(grid.header), list(cells.values())

    def batches(wanted: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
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
    return replace(grid, header=header, sample=sample, batches=batches, own_columns=width)

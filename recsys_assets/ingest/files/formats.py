"""Opens CSV, Parquet and Excel files, and data frames, as grids of text."""

import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from recsys_assets.ingest.files import limits
from recsys_assets.ingest.files.delimited import text_grid
from recsys_assets.ingest.files.grid import HEAD_ROWS, Fit, Grid

TEXT = (".csv", ".tsv", ".txt")
EXCEL = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
PARQUET = (".parquet", ".pq")
BATCH_ROWS = 1 << 18


def is_readable(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in (*TEXT, *EXCEL, *PARQUET)


def open_grids(path: Path, name: str, encoding: str | None, fit: Fit) -> list[Grid]:
    """One grid for each worksheet, and one for any other file."""
    if path.suffix.lower() in PARQUET:
        return [_parquet_grid(path, name)]
    if path.suffix.lower() in EXCEL:
        return _excel_grids(path, name)
    return [text_grid(path, name, encoding, fit)]


def frame_grid(frame: pd.DataFrame, name: str) -> Grid:
    def batches(header: int, wanted: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
        columns = [_to_arrow(frame.iloc[:, index]) for index in wanted]
        table = pa.table(columns, list(map(str, wanted)))
        return (batch.columns for batch in table.to_batches(BATCH_ROWS))

    return Grid(name, [list(map(str, frame.columns))], batches)


def _to_arrow(column: pd.Series) -> pa.Array:
    if column.dtype != object:
        return pa.array(column, from_pandas=True)
    # It may mix numbers with text, so all becomes text, if possible once for each distinct value.
    may_hold_lists = pd.api.types.infer_dtype(column).startswith("mixed")
    codes, distinct = pd.factorize(column.astype("str") if may_hold_lists else column)
    return pa.DictionaryArray.from_arrays(codes, pa.array(distinct.astype("str")), mask=codes < 0)


def _parquet_grid(path: Path, name: str) -> Grid:
    names = pq.read_schema(path).names

    def batches(header: int, wanted: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
        columns = [names[index] for index in wanted]
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(BATCH_ROWS, columns=columns):
                yield batch.select(columns).columns

    return Grid(name, [names], batches)


def _excel_grids(path: Path, name: str) -> list[Grid]:
    def batches(cells: pd.DataFrame, header: int, wanted: Sequence[int]) -> Iterator:
        return frame_grid(cells.iloc[header + 1 :], name).batches(0, wanted)

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.refuse_unpacked(path, name, sum(entry.file_size for entry in archive.infolist()))
    sheets = pd.read_excel(path, None, engine="calamine", header=None, dtype=str, na_filter=False)
    return [
        Grid(
            name if len(sheets) == 1 else f"{name} [{title}]",
            cells.head(HEAD_ROWS).to_numpy().tolist(),
            partial(batches, cells),
        )
        for title, cells in sheets.items()
    ]

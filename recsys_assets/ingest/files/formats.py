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
        columns = [frame.iloc[:, index] for index in wanted]
        # An object column may mix numbers with text.
        columns = [c.astype("str") if c.dtype == object else c for c in columns]
        table = pa.table([pa.array(c, from_pandas=True) for c in columns], list(map(str, wanted)))
        return (batch.columns for batch in table.to_batches())

    return Grid(name, [list(map(str, frame.columns))], batches)


def _parquet_grid(path: Path, name: str) -> Grid:
    names = pq.read_schema(path).names

    def batches(header: int, wanted: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
        columns = [names[index] for index in wanted]
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(1 << 18, columns=columns):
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

"""Opens each worksheet of a workbook as a grid. Calamine parses it."""

import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from python_calamine import CalamineSheet, load_workbook

from recsys_assets.ingest.files import limits
from recsys_assets.ingest.files.grid import HEAD_ROWS, FindHeader, Grid
from recsys_assets.ingest.files.raw_file import RawFile


def excel_grids(file: RawFile, find_header: FindHeader) -> list[Grid]:
    if zipfile.is_zipfile(file.seekable()):
        with zipfile.ZipFile(file.seekable()) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
            limits.refuse_unpacked(file.path, file.name, unpacked)
    merges = file.suffix != ".ods"  # calamine cannot tell them there
    with load_workbook(file.seekable()) as book:
        sheets = [book.get_sheet_by_name(t, load_merged_cells=merges) for t in book.sheet_names]
        return [_grid(sheet, file.name, len(sheets) > 1, merges, find_header) for sheet in sheets]


def _grid(
    sheet: CalamineSheet, name: str, titled: bool, merges: bool, find_header: FindHeader
) -> Grid:
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in (sheet.merged_cell_ranges or ()) if merges else ():
        for row in rows[top + 1 : bottom + 1]:  # a cell merged downwards holds for all its rows
            row[left : left + 1] = rows[top][left : left + 1]
    head = [list(map(_text, row)) for row in rows[:HEAD_ROWS]] or [[]]
    at = find_header(head)[1]

    def batches(wanted: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
        below = rows[at + 1 :]
        yield [pa.array([_text(row[index]) for row in below], pa.string()) for index in wanted]

    title = sheet.name if titled else ""
    name = f"{name} [{title}]" if titled else name
    return Grid(name, head[at], head[at + 1 :], batches, at + 2, worksheet=title)


def _text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

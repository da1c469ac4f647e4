"""A table of any format, before its columns are known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

TITLE_ROWS, HEAD_ROWS = 50, 300
Row = Sequence[str]
# Finds the header among a table's first rows. Returns how good a header it is, and its row.
FindHeader = Callable[[Sequence[Row]], tuple[tuple[int, ...], int]]


@dataclass
class Grid:
    name: str
    header: Row
    sample: Sequence[Row]  # the first rows below it
    batches: Callable[[Sequence[int]], Iterator[Sequence[pa.Array]]]  # all rows of these columns
    first_row: int = 2  # as a spreadsheet would number it
    delimiter: str = ""  # empty for formats with typed cells
    encoding: str = ""
    worksheet: str = ""  # its title, in a workbook of several
    own_columns: int | None = None  # any further ones are from the folders' names

    def cells(self, column: int) -> list[str]:
        """The filled ones of the sample."""
        cells = (row[column].strip() for row in self.sample if column < len(row))
        return [cell for cell in cells if cell]

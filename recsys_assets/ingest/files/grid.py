"""A table of any format, before its columns are known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from recsys_assets.compute.spill import Spill
from recsys_assets.compute.workers import Workers

TITLE_ROWS, HEAD_ROWS = 50, 300
Row = Sequence[str]
# Finds the header among a table's first rows. Returns how good a header it is, and its row.
FindHeader = Callable[[Sequence[Row]], tuple[tuple[int, ...], int]]
Batches = Iterator[Sequence[pa.Array]]
Piece = Callable[[], Batches]  # some of a table's rows, which any worker can read


@dataclass(frozen=True)
class Workspace:
    """Who parses the pieces of a large table, and where their results wait."""

    workers: Workers = field(default_factory=Workers)
    spill: Spill = field(default_factory=Spill)


@dataclass
class Grid:
    name: str
    header: Row
    sample: Sequence[Row]  # the first rows below it
    batches: Callable[[Sequence[int]], Batches]  # all rows of these columns
    first_row: int = 2  # as a spreadsheet would number it
    delimiter: str = ""  # empty for formats with typed cells
    encoding: str = ""
    worksheet: str = ""  # its title, in a workbook of several
    own_columns: int | None = None  # any further ones are from the folders' names
    # The same rows as `batches`, if the file is large and can be read from the middle.
    pieces: Callable[[Sequence[int]], list[Piece]] = lambda wanted: []
    workspace: Workspace = field(default_factory=Workspace)

    def cells(self, column: int) -> list[str]:
        """The filled ones of the sample."""
        cells = (row[column].strip() for row in self.sample if column < len(row))
        return [cell for cell in cells if cell]

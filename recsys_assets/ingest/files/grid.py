"""A file of any format, before its columns are known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

HEAD_ROWS = 50
Fit = Callable[[Sequence[str]], int]  # how many of the wanted columns a row names


@dataclass
class Grid:
    name: str
    head: Sequence[Sequence[str]]  # the first rows, with the header among them
    # Given the header's row and the wanted columns, yields the rows below in batches.
    batches: Callable[[int, Sequence[int]], Iterator[Sequence[pa.Array]]]
    delimiter: str = ""

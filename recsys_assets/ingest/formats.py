"""Opens CSV, Parquet and Excel files, and data frames, as grids of text."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq
from charset_normalizer import from_bytes

from recsys_assets.errors import InputError
from recsys_assets.ingest import limits

TEXT = (".csv", ".tsv", ".txt")
EXCEL = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
PARQUET = (".parquet", ".pq")
NARROW, WIDE = ("utf_8", "cp1252"), ("utf_16", "utf_16_le", "utf_16_be")
DELIMITERS = ",;\t|"
Fit = Callable[[Sequence[str]], int]  # how many of the wanted columns a row names
HEAD_ROWS = 50
HEAD_BYTES = 1 << 17  # no more than the csv module's field limit


@dataclass
class Grid:
    name: str
    head: Sequence[Sequence[str]]  # the first rows, with the header among them
    # Given the header's row and the wanted columns, yields the rows below in batches.
    batches: Callable[[int, Sequence[int]], Iterator[Sequence[pa.Array]]]
    delimiter: str = ""


def is_readable(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in (*TEXT, *EXCEL, *PARQUET)


def open_grids(path: Path, name: str, encoding: str | None, fit: Fit) -> list[Grid]:
    """One grid for each worksheet, and one for any other file."""
    if path.suffix.lower() in PARQUET:
        return [_parquet_grid(path, name)]
    if path.suffix.lower() in EXCEL:
        return _excel_grids(path, name)
    return [_text_grid(path, name, encoding, fit)]


def frame_grid(frame: pd.DataFrame, name: str) -> Grid:
    def batches(header: int, wanted: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
        columns = [frame.iloc[:, index] for index in wanted]
        # An object column may mix numbers with text.
        columns = [c.astype("str") if c.dtype == object else c for c in columns]
        table = pa.table([pa.array(c, from_pandas=True) for c in columns], list(map(str, wanted)))
        return (batch.columns for batch in table.to_batches())

    return Grid(name, [list(map(str, frame.columns))], batches)


def as_text(values: pa.Array) -> pa.Array:
    """Cells as a person would type them: 17850 for 17850.0, and nothing for a missing one."""
    if pa.types.is_binary(values.type):
        return _decode(values)
    if pa.types.is_floating(values.type):
        whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**53))
        integers = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
        others = pc.if_else(pc.is_nan(values), None, values).cast(pa.string())
        values = pc.coalesce(integers, others)
    return values.cast(pa.string()).fill_null("")


def _detect_encoding(sample: bytes, candidates: Sequence[str]) -> str:
    matches = from_bytes(sample, cp_isolation=list(candidates), threshold=math.inf)
    if not matches:
        raise UnicodeError("it is not in UTF-8, UTF-16 or Windows-1252; see the setting `encoding`")
    # Any UTF-8 is valid Windows-1252 too, and a few symbols may even look likelier that way.
    return (
        "utf_8" if any("utf_8" in m.could_be_from_charset for m in matches) else matches[0].encoding
    )


def _decode(values: pa.Array) -> pa.Array:
    """The first accent may come gigabytes into a file, so the encoding is told from its values."""
    accented = values.filter(pc.invert(pc.string_is_ascii(values.view(pa.string())))).to_pylist()
    if not accented:
        return values.view(pa.string())
    encoding = _detect_encoding(b"\n".join(accented), NARROW)
    return pa.array([value.decode(encoding) for value in values.to_pylist()], pa.string())


def _open(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else None)


def _text_grid(path: Path, name: str, encoding: str | None, fit: Fit) -> Grid:
    with _open(path) as stream:
        start = stream.read(HEAD_BYTES)
    wide = 4 * start.count(0) > len(start)
    sample = start if wide else start[: start.rfind(b"\n") + 1 or None]
    detected = encoding or _detect_encoding(sample, WIDE if wide else NARROW)
    text = io.TextIOWrapper(io.BytesIO(start), detected, errors="replace").read().lstrip("\ufeff")
    # The header's names settle the delimiter. A sniffer goes by the cells, and notes mislead it.
    heads = {delimiter: _head(text, delimiter) for delimiter in DELIMITERS}
    delimiter = max(heads, key=lambda d: max((fit(row) for row, _ in heads[d]), default=0))
    head = heads[delimiter]

    def batches(header: int, wanted: Sequence[int]) -> Iterator[Sequence[pa.Array]]:
        if header < len(head) - 1:
            row, line = head[header]
            yield from _text_batches(path, name, detected, delimiter, len(row), line, wanted)

    return Grid(name, [row for row, _ in head[:HEAD_ROWS]], batches, delimiter)


def _head(text: str, delimiter: str) -> list[tuple[list[str], int]]:
    """The first rows, each with the line on which it ends."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    return [(row, reader.line_num) for row in islice(reader, HEAD_ROWS + 1)]


def _text_batches(
    path: Path,
    name: str,
    encoding: str,
    delimiter: str,
    width: int,
    skip: int,
    wanted: Sequence[int],
) -> Iterator[Sequence[pa.Array]]:
    line = skip + 1

    def on_wrong_width(row: arrow_csv.InvalidRow) -> str:
        return "error" if row.text.strip(f" \t\r\n\x1a{delimiter}") else "skip"

    names = [str(index) for index in range(width)]
    options = (
        arrow_csv.ReadOptions(
            use_threads=False,  # or a broken row has no number
            block_size=limits.ROW_BYTES,
            skip_rows=skip,
            column_names=names,
            encoding="utf8"
            if encoding == "utf_8"
            else encoding,  # spelled so, it is not transcoded
        ),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,  # keeps the line numbers in messages true
            invalid_row_handler=on_wrong_width,
        ),
        arrow_csv.ConvertOptions(
            include_columns=[names[index] for index in sorted({*wanted, width - 1})],
            column_types=dict.fromkeys(names, pa.binary()),
        ),
    )
    try:
        with _open(path) as stream:
            for blocks, batch in enumerate(arrow_csv.open_csv(stream, *options)):
                _limit_unpacked(path, name, blocks * limits.ROW_BYTES)
                _refuse_swallowed_rows(name, batch[names[-1]], line, delimiter, width)
                line += len(batch)
                yield [batch[names[index]] for index in wanted]
    except pa.ArrowInvalid as error:
        if broken := re.search(r"Row #(\d+): Expected \d+ columns, got (\d+)", str(error)):
            raise InputError(
                f"{name}, line {broken[1]}: {broken[2]} fields where the "
                f"header has {width}. If the file was cut off, export it again; otherwise mend "
                "or remove that line."
            ) from error
        if "straddl" in str(error):
            raise InputError(
                f"{name} has a row longer than the limit of {limits.ROW_BYTES >> 20} MB. "
                "Look for a quotation mark that is never closed."
            ) from error
        raise ValueError("it is not delimited text") from error  # Arrow's words quote the row


def _refuse_swallowed_rows(
    name: str, last: pa.Array, line: int, delimiter: str, width: int
) -> None:
    """A quotation mark left open in the last column takes in the rows below, and still parses."""
    if ord("\n") not in np.frombuffer(last.buffers()[2], np.uint8):
        return
    below = pc.replace_substring_regex(last, r"^[^\n]*", "", max_replacements=1)
    as_wide = pc.match_substring_regex(below, f"([{delimiter}].*){{{min(width - 1, 50)}}}")
    dated = pc.match_substring_regex(below, r"\d[-/.]\w+[-/.]\d")
    if (row := pc.index(pc.and_(as_wide, dated), True).as_py()) >= 0:
        raise InputError(
            f"{name}, line {line + row}: a quotation mark is never closed, so the rows below it "
            "would be lost. Close or remove it."
        )


def _limit_unpacked(path: Path, name: str, size: int) -> None:
    if size > (limit := limits.unpacked_bytes(path.stat().st_size)):
        raise InputError(
            f"{name} unpacks to more than {limit >> 20} MB, the limit for a file of its size. "
            "If it is a real export, save it as plain CSV."
        )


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
            _limit_unpacked(path, name, sum(entry.file_size for entry in archive.infolist()))
    sheets = pd.read_excel(path, None, engine="calamine", header=None, dtype=str, na_filter=False)
    return [
        Grid(
            name if len(sheets) == 1 else f"{name} [{title}]",
            cells.head(HEAD_ROWS).to_numpy().tolist(),
            partial(batches, cells),
        )
        for title, cells in sheets.items()
    ]

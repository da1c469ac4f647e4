"""Opens CSV and other delimited text as a grid. Arrow parses it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from recsys_assets.errors import InputError
from recsys_assets.ingest.files import limits
from recsys_assets.ingest.files.grid import HEAD_ROWS, Fit, Grid
from recsys_assets.ingest.files.text import NARROW, WIDE, detect_encoding

DELIMITERS = ",;\t|"
HEAD_BYTES = 1 << 17  # no more than the csv module's field limit


def _open(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else None)


def text_grid(path: Path, name: str, encoding: str | None, fit: Fit) -> Grid:
    with _open(path) as stream:
        start = stream.read(HEAD_BYTES)
    wide = 4 * start.count(0) > len(start)
    sample = start if wide else start[: start.rfind(b"\n") + 1 or None]
    detected = encoding or detect_encoding(sample, WIDE if wide else NARROW)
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
            # Spelled so, it is not transcoded.
            encoding="utf8" if encoding == "utf_8" else encoding,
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
                limits.refuse_unpacked(path, name, blocks * limits.ROW_BYTES)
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

"""Opens CSV and other delimited text as a grid. Arrow parses it."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from recsys_assets.errors import InputError
from recsys_assets.ingest.files import limits
from recsys_assets.ingest.files.grid import HEAD_ROWS, Batches, FindHeader, Grid, Piece
from recsys_assets.ingest.files.raw_file import RawFile
from recsys_assets.ingest.files.text import UTF_8, WINDOWS, detect_encoding

DELIMITERS = ",;\t|"
HEAD_BYTES = 1 << 17  # no more than the csv module's field limit
FOOT_LINES, FOOT_CELLS, FOOT_BYTES = 10, 3, 4096
# How a line of totals, or a report's closing remark, starts.
TOTAL = (
    r"(?i)^\W*((grand|sub)\W?)?(totals?|sum|summe|gesamt\w*|totaal|totale|generated|exported)\b"
    r"|^\W*\d+\W+(rows?|records?)\b"
)


def text_grid(file: RawFile, encoding: str | None, find_header: FindHeader) -> Grid:
    with file.stream() as stream:
        start = stream.read(HEAD_BYTES)
    cut = len(start) == HEAD_BYTES and b"\0" not in start  # perhaps inside a character
    detected = detect_encoding(start[: start.rfind(b"\n") + 1 or None] if cut else start, encoding)
    text = io.TextIOWrapper(io.BytesIO(start), detected, errors="replace").read().lstrip("\ufeff")
    # The header's names settle the delimiter. A sniffer goes by the cells, and notes mislead it.
    heads = {delimiter: _head(text, delimiter) for delimiter in DELIMITERS if delimiter in text}
    heads = heads or {",": _head(text, ",")}
    found = {delimiter: find_header(rows) for delimiter, (rows, _) in heads.items()}
    delimiter = max(found, key=lambda each: found[each][0])
    (rows, last_lines), at = heads[delimiter], found[delimiter][1]

    reader = _Reader(file, detected, delimiter, len(rows[at]), last_lines[at])

    def batches(wanted: Sequence[int]) -> Batches:
        if at < len(rows) - 1:
            yield from reader.batches(wanted)

    sample = rows[at + 1 : -1 if len(start) == HEAD_BYTES else None]
    return Grid(
        file.name, rows[at], sample, batches, at + 2, delimiter, detected, pieces=reader.pieces
    )


def _head(text: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    ended = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)] or [([], 0)]
    return [row for row, _ in ended], [line for _, line in ended]


@dataclass(frozen=True)
class _Reader:
    file: RawFile
    encoding: str
    delimiter: str
    width: int
    skip: int  # lines, up to and including the header

    def pieces(self, wanted: Sequence[int]) -> list[Piece]:
        if not self.file.is_large_and_plain or self.encoding not in (UTF_8, WINDOWS):
            return []
        size = self.file.path.stat().st_size
        even = np.linspace(0, size, -(-size // limits.PIECE_BYTES), endpoint=False, dtype=int)
        cuts = sorted({0, *(self._row_after(int(offset)) for offset in even[1:]), size})
        return [partial(self.batches, wanted, range(*span)) for span in pairwise(cuts)]

    def _row_after(self, offset: int) -> int:
        """A guess, since a quoted cell may hold lines too. If it is wrong, a piece fails."""
        with self.file.path.open("rb") as file:
            file.seek(offset)
            offset += len(file.readline(limits.ROW_BYTES))
            for line in file.read(HEAD_BYTES).split(b"\n")[:-1]:
                if line.count(self.delimiter.encode()) >= self.width - 1:
                    return offset
                offset += len(line) + 1
        return 0

    def batches(self, wanted: Sequence[int], span: range | None = None) -> Batches:
        """With a `span` of bytes, the line numbers in its errors are wrong."""
        file, line, odd = self.file, self.skip + 1, list[arrow_csv.InvalidRow]()
        last, is_cut = pa.array([], pa.binary()), span and span.stop < file.path.stat().st_size
        options = self._options(wanted, odd, 0 if span and span.start else self.skip)
        try:
            with file.stream() as whole:
                stream = whole.get_stream(span.start, len(span)) if span else whole
                for blocks, batch in enumerate(arrow_csv.open_csv(stream, *options)):
                    limits.refuse_unpacked(file.path, file.name, blocks * limits.ROW_BYTES)
                    last = batch[str(self.width - 1)] if len(batch) else last
                    _refuse_swallowed_rows(file.name, last, line, self.delimiter, self.width)
                    line += len(batch)
                    yield [batch[str(index)] for index in wanted]
        except pa.ArrowInvalid as error:
            raise self._explained(error, odd) from error
        if is_cut and (odd or any(cell.endswith(b"\n") for cell in last[-1:].to_pylist())):
            raise InputError(f"{file.name} was cut inside a quoted cell.")
        if odd and not _is_foot(odd, file, self.encoding, self.delimiter):
            raise _wrong_width(file, odd[0].number, odd[0].actual_columns, self.width)

    def _options(self, wanted: Sequence[int], odd: list[arrow_csv.InvalidRow], skip: int) -> tuple:
        def on_wrong_width(row: arrow_csv.InvalidRow) -> str:
            text = row.text.strip(f" \t\r\n\x1a{self.delimiter}")
            is_short = row.actual_columns <= min(FOOT_CELLS, self.width)
            if text and not (is_short and re.search(TOTAL, text) and text.count('"') % 2 == 0):
                odd.append(row)
            return "error" if len(odd) > FOOT_LINES else "skip"

        names = [str(index) for index in range(self.width)]
        return (
            arrow_csv.ReadOptions(
                use_threads=False,  # or a broken row has no number
                block_size=limits.ROW_BYTES,
                skip_rows=skip,
                column_names=names,
                # Spelled so, it is not transcoded.
                encoding="utf8" if self.encoding == UTF_8 else self.encoding,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,  # keeps the line numbers in messages true
                invalid_row_handler=on_wrong_width,
            ),
            arrow_csv.ConvertOptions(
                include_columns=[names[index] for index in sorted({*wanted, self.width - 1})],
                column_types=dict.fromkeys(names, pa.binary()),
            ),
        )

    def _explained(self, error: pa.ArrowInvalid, odd: list[arrow_csv.InvalidRow]) -> Exception:
        if broken := re.search(r"Row #(\d+): Expected \d+ columns, got (\d+)", str(error)):
            number, fields = (odd[0].number, odd[0].actual_columns) if odd else broken.groups()
            return _wrong_width(self.file, number, fields, self.width)
        if "straddl" in str(error):
            return InputError(
                f"{self.file.name} has a row longer than the limit of {limits.ROW_BYTES >> 20} MB. "
                "Look for a quotation mark that is never closed."
            )
        return ValueError("it is not delimited text")  # Arrow's words quote the row


def _is_foot(
    rows: list[arrow_csv.InvalidRow], file: RawFile, encoding: str, delimiter: str
) -> bool:
    """Single cells that end the file. Unlike a row that was cut off, they end with a line break."""
    if any(row.actual_columns > 1 or re.match(r"\W*\d+[-/]\d", row.text) for row in rows):
        return False
    tail = ""
    with file.stream() as stream:
        text = io.TextIOWrapper(stream, encoding, errors="replace")
        while block := text.read(limits.ROW_BYTES):
            tail = (tail + block)[-FOOT_BYTES:]
    lines = [line for line in tail.splitlines() if line.strip(f" {delimiter}")]
    lines = [line.strip() for line in lines if not re.search(TOTAL, line)]
    is_whole = tail.endswith("\n") or re.search(r"\w ?: ", rows[-1].text)  # or it says "Label: 12"
    return bool(is_whole) and lines[-len(rows) :] == [row.text.strip() for row in rows]


def _wrong_width(file: RawFile, line: object, fields: object, width: int) -> InputError:
    return InputError(
        f"{file.name}, line {line}: {fields} fields where the header has {width}. If the file was "
        "cut off, export it again; otherwise mend or remove that line."
    )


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

"""Writes a file in exports/ in one step, and keeps users' text from becoming a formula."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from recsys_assets.compute.arrow import replace_matches
from recsys_assets.storage.folder import Folder

FORMULA = r"^([=+\-@\t\r])"
# Ids must still join, so +447700900123 and -Nx7 stay: only what could call a function is marked.
FORMULA_ID = r"^(=|[+\-@].*[(|!])"
ID_COLUMN = r"_id(_\d+)?$|^prediction$|^products$"


def write_csv(folder: Folder, path: Path, parts: Iterable[pa.Buffer]) -> None:
    with folder.replacing(path, durable=True) as draft, draft.open("wb") as file:
        for part in parts:
            file.write(part)


def write_text(folder: Folder, path: Path, text: str) -> None:
    with folder.replacing(path, durable=True) as draft:
        draft.write_text(text, "utf-8")


def csv_bytes(table: pa.Table, header: bool) -> pa.Buffer:
    is_id = pc.match_substring_regex(pa.array(table.column_names), ID_COLUMN).to_pylist()
    columns = [
        _inert(column, FORMULA_ID if an_id else FORMULA) if column.type == pa.string() else column
        for column, an_id in zip(table.columns, is_id, strict=True)
    ]
    plain_names = not any(mark in name for name in table.column_names for mark in ',"\r\n')
    options = arrow_csv.WriteOptions(
        include_header=header, quoting_header="none" if plain_names else "needed"
    )
    sink = pa.BufferOutputStream()
    arrow_csv.write_csv(pa.table(columns, table.column_names), sink, options)
    return sink.getvalue()


def _inert(texts: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    """A spreadsheet shows a cell that starts with an apostrophe as text."""
    initials = pc.binary_slice(texts.cast(pa.binary()), 0, 1).unique()  # quicker than any pattern
    if not pc.any(pc.match_substring_regex(initials, FORMULA)).as_py():
        return texts
    return replace_matches(texts, pattern, r"'\1")

"""Turns a file into sheets: tells what each table holds, and reads the columns that matter."""

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import replace_matches, to_mask
from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import doubts, kinds, statuses, vocabulary
from recsys_assets.ingest.columns.heading import Found, Heading, Names, find_header
from recsys_assets.ingest.columns.kinds import Kind
from recsys_assets.ingest.files import limits, names
from recsys_assets.ingest.files.formats import open_grids, why_unreadable
from recsys_assets.ingest.files.grid import Grid, Workspace
from recsys_assets.ingest.files.raw_file import RawFile
from recsys_assets.ingest.files.raw_files import EXCLUDED_USERS, UNAVAILABLE, use_chosen
from recsys_assets.ingest.sheets import ids, numbers
from recsys_assets.ingest.sheets.coding import Coding, encode
from recsys_assets.ingest.sheets.dates import read_dates
from recsys_assets.ingest.sheets.sheet import Sheet, role_of
from recsys_assets.privacy import quoted
from recsys_assets.settings import Settings

PARSE_SETTINGS = ("columns", "files", "encoding", "decimal", "timezone")
UNREADABLE = (
    OSError, ValueError, EOFError, NotImplementedError, csv.Error, zlib.error, zipfile.BadZipFile,
    pa.ArrowException, CalamineError,
)  # fmt: skip
PROSE = r"readme|licen[sc]e|notes|changelog"


def require_readable(file: RawFile) -> None:
    if problem := why_unreadable(file):
        raise InputError(
            f"{file.name} cannot be read, and must not be ignored: {problem}. Mend or remove it. "
            f'If it holds neither purchases nor rules:\n  files.{quoted(file.name)} = "ignore"'
        )


@contextmanager
def headings(
    file: RawFile, settings: Settings, workspace: Workspace | None = None
) -> Iterator[list[Heading]]:
    """The file's tables. What goes wrong while they are read gets the file's name."""
    require_readable(file)
    chosen = chosen_columns(settings)
    try:
        grids = open_grids(file, settings.encoding, partial(find_header, chosen=chosen))
        yield [
            Heading(replace(grid, workspace=workspace or grid.workspace), chosen) for grid in grids
        ]
    except UnicodeError as error:
        tried = settings.encoding or "Windows-1252"
        raise InputError(
            f"{file.name} is not text in UTF-8, UTF-16 or {tried}. Save it as UTF-8, or name its "
            'encoding in recsys.toml, such as cp1251, shift_jis or gbk:\n  encoding = "cp1251"'
        ) from error
    except UNREADABLE as error:
        raise InputError(f"{file.name} cannot be read: {error}. Export it again.") from error


def chosen_columns(settings: Settings) -> Names:
    return {str(role): column for role, column in settings.columns.items()}


def parse_file(file: RawFile, settings: Settings, workspace: Workspace) -> list[Sheet]:
    with headings(file, settings, workspace) as tables:
        sheets = [_parse_table(table, file, settings) for table in tables]
        if len(sheets) > 1 and all(sheet.use == kinds.UNUSED.label for sheet in sheets):
            _pass_over(tables[0], names.titles(file.name), may_stop=True)
    return sheets


def _parse_table(heading: Heading, file: RawFile, settings: Settings) -> Sheet:
    grid = heading.grid
    titles = [names.title(grid.worksheet)] * bool(grid.worksheet) + names.titles(file.name)
    if use := use_chosen(grid.name, settings.files) or use_chosen(file.name, settings.files):
        return replace(parse_table(heading, kinds.BY_WORD[use], settings), is_chosen=True)
    if grid.worksheet and re.fullmatch(f"{EXCLUDED_USERS}|{UNAVAILABLE}", titles[0]):
        raise InputError(
            f"{grid.name} holds a rule. Save that worksheet as a file of the same name."
        )
    kind = kinds.kind_of(heading, titles)
    if not kind or (
        kind is kinds.ORDERS and _is_named_otherwise(titles[0]) and "cancel" not in titles[0]
    ):
        # A workbook may hold notes and summaries beside its data.
        return _pass_over(heading, titles, may_stop=not grid.worksheet)
    return parse_table(heading, kind, settings)


def _is_named_otherwise(title: str) -> bool:
    return bool(re.search(f"{kinds.NOT_SALES}|{kinds.BESIDE_SALES}", title, re.VERBOSE))


def _pass_over(heading: Heading, titles: list[str], may_stop: bool) -> Sheet:
    """A table that fits no kind stops the run, unless its name says what else it is."""
    found = heading.find(kinds.PURCHASES.names)
    problem = doubts.missing_columns(heading, found)
    is_prose = re.fullmatch(PROSE, titles[0]) and len(found) < 2
    # "Sales of all stores" under unknown column names must not pass for a list of stores.
    is_other = is_prose or (
        _is_named_otherwise(titles[0]) and not re.search("sale|cancel", titles[0])
    )
    if may_stop and not is_other:
        raise InputError(problem)
    is_plain = is_other or not doubts.may_be_purchases(heading, found)
    return Sheet(heading.grid.name, kinds.UNUSED.label, [], lack="" if is_plain else problem)


def parse_table(
    heading: Heading, kind: Kind, settings: Settings, more: Mapping[str, int] | None = None
) -> Sheet:
    """`more` are further columns to read, by slot."""
    grid, (system, layout) = heading.grid, heading.recognised
    if kind is kinds.UNUSED:
        return Sheet(grid.name, kind.label, [])
    if layout and layout.refusal:
        raise InputError(f"{grid.name} {layout.refusal}")
    if layout and kinds.BY_WORD[layout.holds].names != kind.names:
        system, layout = "", None
    found = heading.find(kind.names, layout)
    _require_key(heading, kind, found)
    # People's names serve only if there is nothing better.
    if "user" in found and grid.cells(found["user"][0]):
        first, *others = found["user"]
        found["user"] = [first, *(at for at in others if not _is_persons_name(heading, at))]
    if "order" in found and kind is not kinds.ORDERS:
        del found["order"][1:]
    is_log = kind in (kinds.PURCHASES, kinds.RETURNS)
    if is_log and "quantity" not in found and "quantity" not in heading.chosen:
        doubts.refuse_unnamed_quantity(heading, found)

    sheet = read_columns(grid, kind, heading.slots(found) | dict(more or {}), settings)
    sheet.system = system
    if "date" in kind.names and not layout and "user" not in {*found, *heading.chosen}:
        sheet.doubt = doubts.unnamed_user(heading, found)
    if kind is kinds.ORDERS or (is_log and not found.keys() & {"date", "day"}):
        sheet.lack = doubts.missing_columns(heading, found)
    for slot in sheet.slots("order"):  # a spreadsheet turns #0101 into 101
        sheet.values[slot] = replace_matches(sheet.values[slot], r"^[#0]+(\d)", r"\1")
    if layout and layout.prepare:
        layout.prepare(sheet)
    if found.keys() & {"date", "day"}:
        read_dates(sheet, settings.timezone)
    if not (layout and "status" in layout.columns) and "status" not in heading.chosen:
        sheet = sheet.recast(dict.fromkeys(_false_statuses(sheet)))
    return sheet


def _is_persons_name(heading: Heading, column: int) -> bool:
    return vocabulary.is_among(heading.grid.header[column], vocabulary.PERSONS_NAME)


def _require_key(heading: Heading, kind: Kind, found: Found) -> None:
    keys = {kinds.ORDERS.label: ["order"], kinds.ITEMS.label: ["item", "name"]}.get(kind.label)
    if kind.key or keys:
        if not found.keys() & set(keys := keys or [kind.key]):
            raise InputError(
                f"{heading.grid.name} has no {keys[0]} column. {doubts.list_columns(heading.grid)} "
                f'Name the right one in recsys.toml:\n  columns.{keys[0]} = "..."'
            )
    elif not (
        found.keys() & {"item", "name", "listing"} and found.keys() & {"date", "day", "order"}
    ):
        raise InputError(doubts.missing_columns(heading, found))


def _false_statuses(sheet: Sheet) -> Iterator[str]:
    """The columns that were taken for statuses from their first rows, and as a whole are none."""
    for slot in sheet.slots("status"):
        if not vocabulary.is_among(name := sheet.columns[slot], vocabulary.STATUS):
            texts = sheet.values[slot].to_pylist()
            counts = dict(zip(texts, segments.counts(sheet.codes[slot], len(texts)), strict=True))
            if not statuses.holds_statuses(name, counts):
                yield slot


def read_columns(grid: Grid, kind: Kind, slots: Mapping[str, int], settings: Settings) -> Sheet:
    def coding(slot: str) -> Coding:
        if slot == kind.key and f"{slot} 2" not in slots:
            return Coding.KEPT
        return Coding.SORTED if role_of(slot) in ids.ID_ROLES else Coding.DISTINCT

    coded = encode(grid, list(slots.values()), list(map(coding, slots)), settings.encoding)
    sheet = Sheet(
        name=grid.name,
        use=kind.label,
        header=[name.strip() for name in grid.header],
        rows=len(coded[0][1]),
        first_row=grid.first_row,
        delimiter=grid.delimiter,
        encoding=grid.encoding,
        columns={slot: grid.header[at].strip() for slot, at in slots.items()},
        values={slot: column[0] for slot, column in zip(slots, coded, strict=True)},
        codes={slot: column[1] for slot, column in zip(slots, coded, strict=True)},
    )
    for slot, values in sheet.values.items():
        too_long = to_mask(pc.greater(pc.binary_length(values), limits.FIELD_BYTES))
        sheet.refuse(slot, too_long, f"is longer than the limit of {limits.FIELD_BYTES:,} bytes.")
        if role_of(slot) in ids.ID_ROLES:
            sheet.values[slot] = ids.tidy_ids(sheet, slot)
            if ids.damage(sheet, slot):  # which stops the run only if the column is then used
                sheet.readings[ids.DAMAGED + slot] = np.ones(1, bool)
        elif role_of(slot) in (*numbers.COUNTS, *numbers.AMOUNTS):
            sheet.readings[slot] = numbers.read_numbers(sheet, slot, settings.decimal)
    return sheet

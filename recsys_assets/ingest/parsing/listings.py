"""The files that list users to exclude and items to bar. Missing an entry does more harm than
matching too much, so every column of ids counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import doubts, vocabulary
from recsys_assets.ingest.columns.heading import Heading
from recsys_assets.ingest.columns.kinds import Kind
from recsys_assets.ingest.files.raw_file import RawFile
from recsys_assets.ingest.parsing.parse import headings, read_columns
from recsys_assets.ingest.sheets.ids import blank_damaged, damage, refuse_damaged
from recsys_assets.ingest.sheets.sheet import slot
from recsys_assets.settings import Settings

EXCLUDED_USERS = Kind("excluded users", {"user": vocabulary.USERS["user"]})
UNAVAILABLE = Kind(
    "unavailable items", {"item": vocabulary.ITEMS["item"], "name": vocabulary.ITEMS["name"]}
)


@dataclass
class Listing:
    name: str
    first_row: int
    columns: list[pa.Array]  # each row's cells, the main column first


def read_listings(files: Sequence[RawFile], kind: Kind, settings: Settings) -> list[Listing]:
    listings: list[Listing] = []
    for file in files:
        with headings(file, settings) as tables:
            filled = [table for table in tables if any(table.grid.header)] or tables[:1]
            listings += [
                listing for table in filled for listing in read_listing(table, kind, settings)
            ]
    return listings


def read_listing(heading: Heading, kind: Kind, settings: Settings) -> Iterator[Listing]:
    grid, found, role = heading.grid, heading.find(kind.names), next(iter(kind.names))
    columns = found.get(role) or found.get("name")  # beside ids, a name may be several items'
    if not columns and len(grid.header) == 1:  # a bare list, whose first line may be an entry
        columns = [0]
        yield Listing(grid.name, grid.first_row - 1, [pa.array([grid.header[0].strip()])])
    if not columns:
        problem = (
            f"has no {role}_id column. {doubts.list_columns(grid)}" if grid.header else "is empty."
        )
        raise InputError(f"{grid.name} {problem} Give it a first line that says {role}_id.")
    sheet = read_columns(grid, kind, {slot(role, n): at for n, at in enumerate(columns)}, settings)
    refuse_damaged(sheet, role)
    for other in sheet.slots(role):
        if damage(sheet, other):
            blank_damaged(sheet, other)
    yield Listing(grid.name, grid.first_row, [sheet.text(each) for each in sheet.slots(role)])

"""Turns a file into sheets: finds its columns, codes their texts and tidies the ids."""

import csv
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError

from recsys_assets.compute.arrow import to_mask
from recsys_assets.errors import InputError
from recsys_assets.ingest.files import limits, roles, shopify
from recsys_assets.ingest.files.coding import encode
from recsys_assets.ingest.files.formats import open_grids
from recsys_assets.ingest.files.grid import Grid
from recsys_assets.ingest.files.ids import ID_ROLES, tidy_ids
from recsys_assets.ingest.files.roles import FileKind
from recsys_assets.ingest.files.sheet import Sheet
from recsys_assets.settings import Settings

UNREADABLE = (OSError, ValueError, pa.ArrowException, CalamineError, csv.Error, zipfile.BadZipFile)


def parse_file(path: Path, name: str, kind: FileKind, settings: Settings) -> list[Sheet]:
    chosen = _chosen(settings)
    try:
        grids = open_grids(
            path, name, settings.encoding, lambda row: len(roles.match(row, kind, chosen))
        )
        # A workbook may hold notes and summaries beside its data.
        fitting = [
            grid
            for grid in grids
            if any(not roles.lacking(roles.match(row, kind, chosen), kind) for row in grid.head)
        ]
        return [parse_grid(grid, kind, settings) for grid in fitting or grids[:1]]
    except UNREADABLE as error:
        raise InputError(f"{name} cannot be read: {error}. Export it again.") from error


def parse_grid(grid: Grid, kind: FileKind, settings: Settings) -> Sheet:
    at, found = roles.find_header(grid.name, grid.head, kind, _chosen(settings))
    header = grid.head[at]
    repeating = [role != kind.key for role in found]
    coded = encode(grid.batches(at, list(found.values())), repeating)
    codes = {role: column[1] for role, column in zip(found, coded, strict=True)}
    sheet = Sheet(
        name=grid.name,
        columns={role: header[index].strip() for role, index in found.items()},
        header=list(map(roles.plain, header)),
        rows=len(coded[0][1]),
        first_row=at + 2,
        export=roles.export_of(header),
        delimiter=grid.delimiter,
        values={role: column[0] for role, column in zip(found, coded, strict=True)},
        codes=codes.__getitem__,
    )
    for role, values in sheet.values.items():
        too_long = to_mask(pc.greater(pc.binary_length(values), limits.FIELD_BYTES))
        sheet.refuse(role, too_long, f"is longer than the limit of {limits.FIELD_BYTES:,} bytes.")
        if role in ID_ROLES:
            sheet.values[role] = tidy_ids(sheet, role)
    if kind is roles.LOG and _items_are_names(sheet):
        sheet.columns["name"], sheet.values["name"] = (
            sheet.columns.pop("item"),
            sheet.values.pop("item"),
        )
        codes["name"] = codes.pop("item")
    if sheet.export == roles.SHOPIFY_PRODUCTS and "family" in codes:
        shopify.complete_variants(sheet, codes)
    return sheet


def _chosen(settings: Settings) -> dict[str, str]:
    return {str(role): column for role, column in settings.columns.items()}


def _items_are_names(sheet: Sheet) -> bool:
    """A column called just "Product" holds names if they have spaces, and ids otherwise."""
    bare = roles.plain(sheet.columns.get("item", "")) in ("item", "product", "article")
    return (
        bare
        and "name" not in sheet.columns
        and pc.any(pc.match_substring(sheet.values["item"], " ")).as_py()
    )

"""Reads any column of the files of products, for the wide export."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.errors import InputError
from recsys_assets.facts import Facts
from recsys_assets.ingest.catalogue import Catalogue
from recsys_assets.ingest.columns import kinds
from recsys_assets.ingest.columns.confirm import keyed
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.parsing.parse import headings, parse_table
from recsys_assets.ingest.sheets.sheet import plain
from recsys_assets.settings import Settings


def detail_cells(
    column: str, items: pa.Table, facts: Facts, raw: RawFiles, settings: Settings
) -> pa.Array:
    """Each item's cell in that column."""
    names = [file.name for file in facts.files if file.use == kinds.ITEMS.label]
    if not names:
        raise InputError(f"wide_columns names '{column}', but raw/ has no items file.")
    ids, item_names = (items[name].combine_chunks() for name in ("item_id", "item_name"))
    sheets = {}
    for file in raw.tables:
        if any(name.startswith(file.name) for name in names):
            with headings(file, settings) as tables:
                for table in (each for each in tables if each.grid.name in names):
                    if at := table.named(re.escape(plain(column))):
                        sheet = parse_table(table, kinds.ITEMS, settings, more={"detail": at[0]})
                        sheets[sheet.name] = keyed(sheet, "item", [ids])
    if not sheets:
        raise InputError(f"{names[0]} has no column '{column}', which wide_columns names.")
    has_id = ~to_mask(pc.equal(ids, item_names))
    oldest_first = [sheets[name] for name in names if name in sheets]
    return Catalogue(oldest_first, ids, has_id, {"name": item_names}).cells("detail")

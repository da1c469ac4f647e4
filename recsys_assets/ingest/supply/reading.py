"""Finds the sheets of supply, in raw/ or among data frames."""

from collections.abc import Mapping

import pyarrow as pa

from recsys_assets.facts import Facts
from recsys_assets.ingest.columns import kinds
from recsys_assets.ingest.columns.confirm import keyed
from recsys_assets.ingest.columns.heading import Heading
from recsys_assets.ingest.columns.vocabulary import TERMS
from recsys_assets.ingest.files import names
from recsys_assets.ingest.files.formats import AnyFrame, frame_grid
from recsys_assets.ingest.files.raw_files import SUPPLY, RawFiles, use_chosen
from recsys_assets.ingest.parsing.parse import chosen_columns, headings, parse_table
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.supply.sheets import read_sheet
from recsys_assets.settings import Settings

Sheets = dict[str, list[Sheet]]


def supply_files(raw: RawFiles, items: pa.Table, facts: Facts, settings: Settings) -> Sheets:
    sheets: Sheets = {purpose: [] for purpose in (*SUPPLY, "items")}
    for purpose, files in raw.supply.items():
        for file in sorted(files, key=lambda file: names.in_order(file.name)):
            if use_chosen(file.name, settings.files) != "ignore":
                with headings(file, settings) as tables:
                    filled = [table for table in tables if any(table.grid.header)] or tables[:1]
                    sheets[purpose] += [read_sheet(table, purpose, settings) for table in filled]
    # A catalogue is parsed again only if it has something to say.
    wanted = {"on_hand", *TERMS} if sheets["stock"] else {"on_hand"}
    telling = [
        f.name for f in facts.files if f.use == kinds.ITEMS.label and wanted & f.columns.keys()
    ]
    for file in sorted(raw.tables, key=lambda file: names.in_order(file.name)):
        if any(name.startswith(file.name) for name in telling):
            with headings(file, settings) as tables:
                sheets["items"] += [
                    _catalogue(each, items, settings)
                    for each in tables
                    if each.grid.name in telling
                ]
    return sheets


def supply_frames(
    frames: Mapping[str, AnyFrame | None], items: pa.Table, settings: Settings
) -> Sheets:
    sheets: Sheets = {purpose: [] for purpose in (*SUPPLY, "items")}
    for purpose, frame in frames.items():
        if frame is not None:
            heading = Heading(frame_grid(frame, purpose), chosen_columns(settings))
            is_catalogue = purpose == "items"
            sheets[purpose].append(
                _catalogue(heading, items, settings)
                if is_catalogue
                else read_sheet(heading, purpose, settings)
            )
    return sheets


def _catalogue(heading: Heading, items: pa.Table, settings: Settings) -> Sheet:
    sheet = parse_table(heading, kinds.ITEMS, settings)
    return keyed(sheet, "item", [items["item_id"].combine_chunks()])

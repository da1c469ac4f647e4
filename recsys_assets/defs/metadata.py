"""What the UI shows of a table: its schema and size, and each partition's first rows."""

import base64
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dagster as dg
import pyarrow as pa
import pyarrow.parquet as pq
from tabulate import tabulate

from recsys_assets.deliver.readable import readable
from recsys_assets.facts import Facts, to_date
from recsys_assets.goals import GRAPH
from recsys_assets.methods.models.glossary import in_words
from recsys_assets.privacy import mask
from recsys_assets.steps.build import facts_in, why_empty
from recsys_assets.steps.parameters import call
from recsys_assets.steps.step import Step
from recsys_assets.storage.columns import FLOAT, Column
from recsys_assets.storage.folder_store import FolderStore, asset_path, read_receipt
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.store import Part, part_key, parts_of, places_of, scan
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import ITEMS

Metadata = dict[str, Any]
PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_CHARACTERS = 6, 10, 80


def column_schema(table: Table, names: Sequence[str]) -> dg.TableSchema:
    described = {
        name: table.column(name) if name in table.columns else Column(FLOAT, in_words(name))
        for name in names
        if name != "model"
    }
    return dg.TableSchema(
        [dg.TableColumn(name, str(c.type), c.description) for name, c in described.items()]
    )


def describe(
    step: Step,
    table: Table,
    store: FolderStore,
    parts: Sequence[Part],
    more: Callable[..., Mapping[str, Any]] | None,
) -> tuple[Metadata, dict[Part, Metadata]]:
    """What holds for the whole table, and what for each of these partitions. The asset's page
    shows the last partition that was recorded, which may be any, so each gets both."""
    if reason := why_empty(step, store):
        return {"dagster/row_count": 0, "empty because": reason}, {part: {} for part in parts}
    stored = parts_of(table.split, store.settings)
    receipts = {
        part: [
            read_receipt(store.folder, table, *place)
            for place in places_of(store, table.split, [part])
        ]
        for part in stored
    }
    rows = {
        part: sum(each["rows"] for each in own)
        for part, own in receipts.items()
        if all(each.get("stamp") == store.stamps[table.name] for each in own)
    }
    facts, path = facts_in(store), asset_path(store.folder, table, next(iter(rows)))
    whole: Metadata = {"path": dg.MetadataValue.path(path.parent if table.split else path)}
    if len(rows) == len(stored):
        whole["dagster/row_count"] = sum(rows.values())
        if more:
            whole |= call(more, lambda name: scan(store, GRAPH.tables[name]), store.settings)
    if table.has_features:
        whole["dagster/column_schema"] = column_schema(table, pq.read_schema(path).names)
    if table.split == "week":
        dates = ([part_key("week", week), _dates(facts, week)] for week in stored)
        whole["weeks"] = dg.MetadataValue.md(
            tabulate(dates, ["Key", "Dates"], "github", disable_numparse=True)
        )

    names = LazyTable.of(scan(store, ITEMS).read("item_id", "item_name"))
    own: dict[Part, Metadata] = {}
    for part in parts:
        # Of a table that is stored by shard and built at once, the last shard: it has no guests.
        shown = part if step.partitioned_by else max(rows, key=lambda n: (rows[n] > 0, n or 0))
        head = store.head(table, shown, PREVIEW_ROWS, PREVIEW_COLUMNS)
        own[part] = {"preview": _preview(head, names, facts)}
        if step.partitioned_by:
            own[part]["dagster/partition_row_count"] = rows[part]
        if table.split == "week":
            own[part]["dates"] = _dates(facts, part)
    return whole, own


def plot(svg: str | None) -> Metadata:
    image = base64.b64encode((svg or "").encode()).decode()
    return (
        {"plot": dg.MetadataValue.md(f"![plot](data:image/svg+xml;base64,{image})")} if svg else {}
    )


def _dates(facts: Facts, week: Part) -> str:
    end = facts.last_day - 7 * (week or 0)
    return f"{to_date(end - 6)} to {to_date(end)}"


def _preview(head: pa.Table, items: LazyTable, facts: Facts) -> dg.MetadataValue:
    """Users stay numbers, so that the run history holds nothing to erase."""
    head = head.select([name for name in head.column_names if name != "user_id"])
    rows = readable(head, None, items, facts)
    records = [
        dg.TableRecord({name: _cell(value) for name, value in row.items()})
        for row in rows.to_pylist()
    ]
    return dg.MetadataValue.table(
        records, dg.TableSchema(list(map(dg.TableColumn, rows.column_names)))
    )


def _cell(value: Any) -> str:
    text = "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    return mask(text)[:PREVIEW_CHARACTERS]

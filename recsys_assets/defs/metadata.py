"""What the UI shows of an asset: its schema, size, a preview with real ids, and perhaps a plot."""

import base64
import re
from collections.abc import Sequence
from typing import Any

import dagster as dg

from recsys_assets.exports.readable import readable
from recsys_assets.facts import to_date
from recsys_assets.models.feature_words import in_words
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.stored import reader
from recsys_assets.privacy import mask
from recsys_assets.report.plots import PLOTS
from recsys_assets.storage import parquet
from recsys_assets.storage.columns import COLUMNS, FLOAT, Column
from recsys_assets.storage.store import Part, asset_path, parts_of, read_receipt
from recsys_assets.storage.table import Table

PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_CHARACTERS = 6, 10, 80


def column_schema(table: Table, names: Sequence[str]) -> dg.TableSchema:
    described = {
        name: COLUMNS[name] if name in table.columns else Column(FLOAT, in_words(name))
        for name in names
    }
    return dg.TableSchema(
        [dg.TableColumn(name, str(c.type), c.description) for name, c in described.items()]
    )


def describe(ctx: Context, table: Table, parts: Sequence[Part]) -> dict[str, Any]:
    store = ctx.folder_store
    if reason := ctx.skip_reason():
        return {"dagster/row_count": 0, "empty because": reason}
    stored = parts if ctx.stage.partitioned_by else parts_of(table.split, store.settings)
    rows = {part: read_receipt(store.folder, table, part)["rows"] for part in stored}
    # The last part has the fewest guests; the first week is the latest.
    order = list(stored) if table.split == "week" else list(reversed(stored))
    shown = next((part for part in order if rows[part]), order[0])
    path = asset_path(store.folder, table, shown)
    view = reader(store, shown if table.split == "shard" else None)
    names, head = parquet.head(path, PREVIEW_ROWS, PREVIEW_COLUMNS)
    result: dict[str, Any] = {
        "dagster/row_count": sum(rows.values()),
        "path": dg.MetadataValue.path(path.parent if table.split else path),
        "preview": dg.MetadataValue.md(markdown_table(readable(view, head).to_pylist())),
    }
    if table.has_features:
        result["dagster/column_schema"] = column_schema(table, names)
    if table in PLOTS and (svg := PLOTS[table](view)):
        image = base64.b64encode(svg.encode()).decode()
        result["plot"] = dg.MetadataValue.md(f"![plot](data:image/svg+xml;base64,{image})")
    return result


def describe_partition(ctx: Context, table: Table, part: Part) -> dict[str, Any]:
    rows = read_receipt(ctx.folder_store.folder, table, part)["rows"]
    result: dict[str, Any] = {"dagster/partition_row_count": rows}
    if table.split == "week" and ctx.facts.has_dates:
        end = ctx.facts.last_day - 7 * (part or 0)
        result["dates"] = f"{to_date(end - 6)} to {to_date(end)}"
    return result


def markdown_table(rows: list[dict[str, Any]]) -> str:
    if not rows:
        return "No rows."
    lines = [map(markdown_text, rows[0]), ["---"] * len(rows[0])]
    lines += [map(markdown_text, row.values()) for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def markdown_text(value: Any) -> str:
    text = "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    text = " ".join(mask(text).split())[:PREVIEW_CHARACTERS]
    # Markdown would make a link of a bare address, escaped or not, but leaves a code span alone.
    if re.search(r"://|www\.", text):
        return "`" + text.replace("`", "'").replace("|", "\\|") + "`"
    return re.sub(r"([\\`*_\[\]<>|&!~#$])", r"\\\1", text)

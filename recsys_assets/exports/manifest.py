"""exports/manifest.json: what a monitor needs to know about each export."""

import json
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from recsys_assets import __version__
from recsys_assets.exports.files import write_text
from recsys_assets.pipeline.context import Context
from recsys_assets.storage import parquet
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.store import asset_path, stored_rows
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import EXPORTS


def record_export(ctx: Context, table: Table, rows: dict[str, int], method: str, note: str) -> None:
    """Store the export's own asset: a row for each file that it wrote."""
    facts = ctx.facts
    entries = {
        name: {
            "last_day": facts.last_date and facts.last_date.isoformat(),
            "method": method,
            "rows": count,
            "warnings": facts.warnings,
            "notes": [note, *facts.notes] if note else facts.notes,
        }
        for name, count in rows.items()
    }
    ctx.write(table, _as_table(entries))
    write_manifest(ctx.folder_store.folder)


def correct_rows(folder: Folder, name: str, count: int) -> None:
    """For a file that was changed outside its stage. Its asset is left without a stamp."""
    for table in EXPORTS:
        if name in (entries := entries_of(folder, table)):
            entries[name]["rows"] = count
            with folder.replacing(asset_path(folder, table, None)) as draft:
                parquet.write(draft, _as_table(entries), (), {})


def _as_table(entries: dict[str, dict[str, Any]]) -> pa.Table:
    files = [f"exports/{name}" for name in entries]
    return pa.table({"file": files, "json": list(map(json.dumps, entries.values()))})


def entries_of(folder: Folder, table: Table) -> dict[str, dict[str, Any]]:
    rows = [row for row in stored_rows(folder, table) if (folder.path / row["file"]).exists()]
    return {PurePosixPath(row["file"]).name: json.loads(row["json"]) for row in rows}


def write_manifest(folder: Folder) -> None:
    exports = {name: e for table in EXPORTS for name, e in entries_of(folder, table).items()}
    text = json.dumps({"version": __version__, "exports": exports}, indent=2) + "\n"
    path = folder.exports / "manifest.json"
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(folder, path, text)

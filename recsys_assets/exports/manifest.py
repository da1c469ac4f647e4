"""exports/manifest.json: what a monitor needs to know about each export."""

import json
from pathlib import PurePosixPath
from typing import Any

from recsys_assets import __version__
from recsys_assets.exports.files import write_text
from recsys_assets.pipeline.context import Context
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.store import stored_rows
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import EXPORTS


def record_export(ctx: Context, table: Table, rows: dict[str, int], method: str, note: str) -> None:
    """Store the export's own asset: a row for each file that it wrote."""
    facts = ctx.facts
    entries = [
        {
            "last_day": facts.last_date and facts.last_date.isoformat(),
            "method": method,
            "rows": count,
            "warnings": facts.warnings,
            "notes": [note, *facts.notes] if note else facts.notes,
        }
        for count in rows.values()
    ]
    files = [f"exports/{name}" for name in rows]
    ctx.write(table, {"file": files, "json": list(map(json.dumps, entries))})
    write_manifest(ctx.folder_store.folder)


def entries_of(folder: Folder, table: Table) -> dict[str, dict[str, Any]]:
    rows = [row for row in stored_rows(folder, table) if (folder.path / row["file"]).exists()]
    return {PurePosixPath(row["file"]).name: json.loads(row["json"]) for row in rows}


def write_manifest(folder: Folder) -> None:
    exports = {name: e for table in EXPORTS for name, e in entries_of(folder, table).items()}
    text = json.dumps({"version": __version__, "exports": exports}, indent=2) + "\n"
    path = folder.exports / "manifest.json"
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(folder, path, text)

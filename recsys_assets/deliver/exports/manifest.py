"""exports/manifest.json: what a monitor needs to know about each export."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from recsys_assets import __version__
from recsys_assets.deliver.exports.files import write_text
from recsys_assets.facts import Facts
from recsys_assets.storage import parquet
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.folder_store import FolderStore, asset_path, stored_rows
from recsys_assets.storage.table import Table

Entries = dict[str, dict[str, Any]]  # by file name


class Entry(NamedTuple):
    rows: int
    method: str
    note: str


def export_table(name: str) -> Table:
    table = Table(name, "One file in exports/.", (), ("file", "json"))
    assert is_export(table), "the manifest finds the exports' assets by their ending"
    return table


def is_export(table: Table) -> bool:
    return table.name.endswith("_export")


def record_export(folder: Folder, asset: str, files: Mapping[str, Entry], facts: Facts) -> pa.Table:
    """The export's own table, from which the manifest is made. Removes the files that the export
    no longer writes."""
    for name in entries_of(folder, export_table(asset)).keys() - files.keys():
        (folder.exports / name).unlink()
    entries = {
        name: {
            "last_day": facts.last_date and facts.last_date.isoformat(),
            "method": method,
            "rows": rows,
            "warnings": facts.warnings,
            "notes": [note, *facts.notes] if note else facts.notes,
        }
        for name, (rows, method, note) in files.items()
    }
    return _as_table(entries)


def correct_rows(folder: Folder, name: str, count: int) -> None:
    """For a file that was changed outside its step. Its asset is left without a stamp."""
    for asset, entries in stored_entries(folder).items():
        if name in entries:
            entries[name]["rows"] = count
            with folder.replacing(asset_path(folder, export_table(asset), None)) as draft:
                parquet.write(draft, _as_table(entries), (), {})


def entries_of(folder: Folder, table: Table) -> Entries:
    rows = [row for row in stored_rows(folder, table) if (folder.path / row["file"]).exists()]
    return {row["file"].removeprefix("exports/"): json.loads(row["json"]) for row in rows}


def write_manifest(store: FolderStore) -> None:
    """An export is stale if the data, a rule, a setting or the code has changed since it was
    made."""
    folder, exports = store.folder, Entries()
    for asset, entries in sorted(stored_entries(folder).items()):
        stamp = parquet.footer(asset_path(folder, export_table(asset), None)).notes.get("stamp", "")
        exports |= {
            name: entry | {"stale": stamp != store.stamps.get(asset)}
            for name, entry in entries.items()
        }
    text = json.dumps({"version": __version__, "exports": exports}, indent=2) + "\n"
    path = folder.exports / "manifest.json"
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(folder, path, text)


def stored_entries(folder: Folder) -> dict[str, Entries]:
    assets = (path.stem for path in folder.assets.glob("*_export.parquet"))
    return {asset: entries_of(folder, export_table(asset)) for asset in assets}


def _as_table(entries: Entries) -> pa.Table:
    files = [f"exports/{name}" for name in entries]
    return pa.table({"file": files, "json": list(map(json.dumps, entries.values()))})

"""Where steps read and write tables: the data folder, or memory for backtests and notebooks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from recsys_assets import __version__
from recsys_assets.errors import StaleError
from recsys_assets.facts import Facts
from recsys_assets.settings import UNSTAMPED, Settings
from recsys_assets.storage import parquet
from recsys_assets.storage.folder import Folder, file_digest, read_record
from recsys_assets.storage.lazy import LazyTable, select
from recsys_assets.storage.parquet import Where
from recsys_assets.storage.table import Split, Table
from recsys_assets.storage.tables import FACTS

Part = int | None  # a shard or a week; None for a table that is not split
Names = Sequence[str] | None


def part_key(split: Split | None, part: Part) -> str:
    return f"{part:03d}" if split == "week" else f"{part:02d}"


def parts_of(split: Split | None, settings: Settings) -> Sequence[Part]:
    return [None] if split is None else range({"shard": settings.shards}.get(split, settings.weeks))


class Store(Protocol):
    settings: Settings

    def read(self, table: Table, part: Part, columns: Names, where: Where) -> pa.Table: ...
    def write(self, table: Table, part: Part, data: pa.Table) -> None: ...


def scan(store: Store, table: Table) -> LazyTable:
    parts = parts_of(table.split, store.settings)
    return LazyTable(tuple(partial(store.read, table, n) for n in parts), table.split == "shard")


@dataclass
class MemoryStore:
    settings: Settings
    tables: dict[str, dict[Part, pa.Table]] = field(default_factory=dict)

    def read(self, table: Table, part: Part, columns: Names, where: Where) -> pa.Table:
        return select(self.tables[table.name][part], columns, where)

    def write(self, table: Table, part: Part, data: pa.Table) -> None:
        self.tables.setdefault(table.name, {})[part] = data.combine_chunks()


@dataclass
class FolderStore:
    """Holds each file to the stamp that its table should have.

    Beside each file lies a receipt with its digest and those of the files in its `file` column.
    """

    folder: Folder
    settings: Settings
    stamps: Mapping[str, str]  # by table
    sources: Mapping[str, str]  # fingerprints of the raw files, by the step that reads them

    def read(self, table: Table, part: Part, columns: Names, where: Where) -> pa.Table:
        path = asset_path(self.folder, table, part)
        if parquet.footer(path).get("stamp", "") != self.stamps.get(table.name):
            name = table.name + ("" if part is None else f" [{part_key(table.split, part)}]")
            state = "out of date" if path.exists() else "missing"
            raise StaleError(
                f"The asset {name} is {state}. Materialize it first, or use `recsys run`."
            )
        rows = parquet.read(path, columns, where)
        return self._with_models(rows) if "model" in table.columns and not columns else rows

    def write(self, table: Table, part: Part, data: pa.Table) -> None:
        path, stamp = asset_path(self.folder, table, part), self.stamps[table.name]
        data = self._without_models(data) if "model" in table.columns else data
        with self.folder.replacing(path) as draft:
            parquet.write(draft, data, table.key, {"stamp": stamp})
        files = [path.relative_to(self.folder.path).as_posix(), *attached_files(data)]
        receipt = {
            "stamp": stamp,
            "release": __version__,
            "rows": len(data),
            "digests": {name: file_digest(self.folder.path / name) for name in files},
            "sources": self.sources,
            "stamps": self.stamps,
            "settings": self.settings.model_dump(
                mode="json", exclude_defaults=True, exclude=set(UNSTAMPED)
            ),
        }
        self.folder.write_record(_receipt_path(path), receipt)

    def _without_models(self, rows: pa.Table) -> pa.Table:
        """Each model becomes a file of its own, which plain XGBoost opens."""
        for row in rows.drop_null().to_pylist():
            with self.folder.replacing(self.folder.path / row["file"]) as draft:
                draft.write_bytes(row["model"])
        return rows.drop_columns("model")

    def _with_models(self, rows: pa.Table) -> pa.Table:
        files = rows["file"].to_pylist()
        models = [file and (self.folder.path / file).read_bytes() for file in files]
        return rows.append_column("model", pa.array(models, pa.binary()))

    def is_current(self, table: Table, part: Part) -> bool:
        receipt = read_receipt(self.folder, table, part)
        return receipt.get("stamp") == self.stamps[table.name] and all(
            (self.folder.path / name).is_file() and file_digest(self.folder.path / name) == digest
            for name, digest in receipt["digests"].items()
        )

    def drop_spare_parts(self, table: Table) -> None:
        """Remove what is left from a time of more shards or weeks."""
        count = len(parts_of(table.split, self.settings))
        for path in (self.folder.assets / table.name).glob("*.parquet"):
            if path.stem.isdigit() and int(path.stem) >= count:
                _receipt_path(path).unlink(missing_ok=True)
                path.unlink()


def attached_files(data: pa.Table) -> list[str]:
    return data["file"].drop_null().to_pylist() if "file" in data.column_names else []


def asset_path(folder: Folder, table: Table, part: Part) -> Path:
    if part is None:
        return folder.assets / f"{table.name}.parquet"
    return folder.assets / table.name / f"{part_key(table.split, part)}.parquet"


def read_receipt(folder: Folder, table: Table, part: Part) -> dict[str, Any]:
    return read_record(_receipt_path(asset_path(folder, table, part)))


def stored_rows(folder: Folder, table: Table) -> list[dict[str, Any]]:
    """A small table as it was last written, current or not; empty if missing or damaged."""
    try:
        return parquet.read(asset_path(folder, table, None)).to_pylist()
    except (OSError, ValueError):
        return []


def stored_facts(folder: Folder) -> Facts | None:
    rows = stored_rows(folder, FACTS)
    return Facts.model_validate_json(rows[0]["json"]) if rows else None


def _receipt_path(path: Path) -> Path:
    # The leading dot keeps it out of the way of tools that read a folder of Parquet files.
    return path.with_name(f".{path.stem}.json")

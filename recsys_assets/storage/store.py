"""Where stages read and write tables: the data folder, or memory for backtests and notebooks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from recsys_assets import __version__
from recsys_assets.errors import StaleError
from recsys_assets.settings import Settings
from recsys_assets.storage import parquet
from recsys_assets.storage.folder import Folder, file_digest, read_record
from recsys_assets.storage.parquet import Where
from recsys_assets.storage.table import Split, Table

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
    def read_file(self, name: str) -> bytes: ...
    def write_file(self, name: str, content: bytes) -> None: ...


@dataclass
class MemoryStore:
    settings: Settings
    tables: dict[tuple[Table, Part], pa.Table] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    def read(self, table: Table, part: Part, columns: Names, where: Where) -> pa.Table:
        return parquet.select(self.tables[table, part], columns, where)

    def write(self, table: Table, part: Part, data: pa.Table) -> None:
        self.tables[table, part] = data.combine_chunks()

    def read_file(self, name: str) -> bytes:
        return self.files[name]

    def write_file(self, name: str, content: bytes) -> None:
        self.files[name] = content


@dataclass
class FolderStore:
    """Holds each file to the stamp that today's data and settings call for.

    Beside each file lies a receipt with its digest and those of the files in its `file` column.
    """

    folder: Folder
    settings: Settings
    stamper: Callable[[Settings, Mapping[str, str]], dict[Table, str]]
    sources: dict[str, str]  # fingerprints of the raw files, by the stage that reads them

    def __post_init__(self) -> None:
        self.stamps = self.stamper(self.settings, self.sources)

    def set_source(self, stage: str, fingerprint: str) -> None:
        self.sources[stage] = fingerprint
        self.__post_init__()

    def read(self, table: Table, part: Part, columns: Names, where: Where) -> pa.Table:
        path = asset_path(self.folder, table, part)
        if parquet.footer(path).get("stamp") != self.stamps[table]:
            name = table.name + ("" if part is None else f" [{part_key(table.split, part)}]")
            state = "out of date" if path.exists() else "missing"
            raise StaleError(
                f"The asset {name} is {state}. Materialize it first, or use `recsys run`."
            )
        return parquet.read(path, columns, where)

    def write(self, table: Table, part: Part, data: pa.Table) -> None:
        path = asset_path(self.folder, table, part)
        with self.folder.replacing(path) as draft:
            parquet.write(draft, data, table.key, {"stamp": self.stamps[table]})
        files = [path.relative_to(self.folder.path).as_posix(), *attached_files(data)]
        receipt = {
            "stamp": self.stamps[table],
            "release": __version__,
            "rows": len(data),
            "digests": {name: file_digest(self.folder.path / name) for name in files},
            "sources": self.sources,
            "settings": self.settings.model_dump(
                mode="json", exclude_defaults=True, exclude={"scheduler", "threads"}
            ),
        }
        self.folder.write_record(_receipt_path(path), receipt)

    def read_file(self, name: str) -> bytes:
        return (self.folder.path / name).read_bytes()

    def write_file(self, name: str, content: bytes) -> None:
        with self.folder.replacing(self.folder.path / name) as draft:
            draft.write_bytes(content)

    def is_current(self, table: Table, part: Part) -> bool:
        receipt = read_receipt(self.folder, table, part)
        return receipt.get("stamp") == self.stamps[table] and all(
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
        return parquet.read(asset_path(folder, table, None), None, {}).to_pylist()
    except (OSError, ValueError):
        return []


def _receipt_path(path: Path) -> Path:
    # The leading dot keeps it out of the way of tools that read a folder of Parquet files.
    return path.with_name(f".{path.stem}.json")

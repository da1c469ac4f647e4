"""Where steps read and write tables: the data folder, or memory for backtests and notebooks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from recsys_assets import __version__
from recsys_assets.errors import StaleError
from recsys_assets.facts import Facts
from recsys_assets.settings import UNSTAMPED, Settings
from recsys_assets.storage import additions, parquet
from recsys_assets.storage.folder import Folder, file_digest, read_record
from recsys_assets.storage.lazy import LazyTable, select
from recsys_assets.storage.parquet import Where
from recsys_assets.storage.table import Split, Table
from recsys_assets.storage.tables import FACTS, ITEMS, USERS

Part = int | None  # a shard or a week; None for a table that is not split
Names = Sequence[str] | None


def part_key(split: Split | None, part: Part) -> str:
    return f"{part:03d}" if split == "week" else f"{part:02d}"


def parts_of(split: Split | None, settings: Settings) -> Sequence[Part]:
    return [None] if split is None else range({"shard": settings.shards}.get(split, settings.weeks))


class Place(NamedTuple):
    """One file's share of a table. A large shard has several pieces, each a range of users."""

    part: Part
    piece: int = 0


class Store(Protocol):
    settings: Settings
    pieces: int  # of each shard

    def read(self, table: Table, place: Place, columns: Names, where: Where) -> pa.Table: ...
    def write(self, table: Table, place: Place, data: pa.Table) -> None: ...


def places_of(
    store: Store, split: Split | None, parts: Sequence[Part] | None = None
) -> list[Place]:
    """By default, of all partitions."""
    pieces = range(store.pieces if split == "shard" else 1)
    return [
        Place(part, piece) for part in parts or parts_of(split, store.settings) for piece in pieces
    ]


def scan(store: Store, table: Table, parts: Sequence[Part] | None = None) -> LazyTable:
    readers = (partial(store.read, table, place) for place in places_of(store, table.split, parts))
    return LazyTable(tuple(readers), table.split == "shard")


@dataclass
class MemoryStore:
    settings: Settings
    pieces: int = 1
    tables: dict[str, dict[Place, pa.Table]] = field(default_factory=dict)

    def read(self, table: Table, place: Place, columns: Names, where: Where) -> pa.Table:
        return select(self.tables[table.name][place], columns, where)

    def write(self, table: Table, place: Place, data: pa.Table) -> None:
        self.tables.setdefault(table.name, {})[place] = data.combine_chunks()


@dataclass
class FolderStore:
    """Holds each file to the stamp that its table should have.

    Beside each file lies a receipt with its digest and those of the files in its `file` column.
    """

    folder: Folder
    settings: Settings
    stamps: Mapping[str, str]  # by table
    sources: Mapping[str, str]  # fingerprints of the raw files, by the step that reads them
    pieces: int = 1

    def read(self, table: Table, place: Place, columns: Names, where: Where) -> pa.Table:
        path = asset_path(self.folder, table, *place)
        if parquet.footer(path).get("stamp", "") != self.stamps.get(table.name):
            name = table.name + (
                "" if place.part is None else f" [{part_key(table.split, place.part)}]"
            )
            state = "out of date" if path.exists() else "missing"
            raise StaleError(
                f"The asset {name} is {state}. Materialize it first, or use `recsys run`."
            )
        if table.keeps_rows:
            return additions.read(
                path, columns or table.columns, where, partial(self._numbering, place)
            )
        rows = parquet.read(path, columns, where)
        return self._with_models(rows) if "model" in table.columns and not columns else rows

    def head(self, table: Table, part: Part, rows: int, columns: int) -> pa.Table:
        """A few of the partition's rows, without reading it all."""
        head = parquet.head(path := asset_path(self.folder, table, part), rows, columns)
        if not table.keeps_rows:
            return head
        return additions.numbered(
            head, partial(self._numbering, Place(part)) if additions.has_kept(path) else None
        )

    def _numbering(self, place: Place, name: str) -> pa.Table:
        table, own = (USERS, place) if name == "user" else (ITEMS, Place(None))
        return self.read(table, own, [name, additions.KEYS[name]], {})

    def write(self, table: Table, place: Place, data: pa.Table) -> None:
        data = self._without_models(data) if "model" in table.columns else data
        digests = {name: file_digest(self.folder.path / name) for name in attached_files(data)}
        self._write(
            table,
            place,
            additions.with_keys(data) if table.keeps_rows else data,
            len(data),
            digests,
        )
        if table.keeps_rows:
            additions.kept_path(asset_path(self.folder, table, *place)).unlink(missing_ok=True)

    def add(self, table: Table, place: Place, data: pa.Table) -> None:
        """Takes rows with keys in place of their numbers. What is stored must be whole."""
        path, receipt = (
            asset_path(self.folder, table, *place),
            read_receipt(self.folder, table, *place),
        )
        kept, data = additions.kept_path(path), additions.with_keys(data)
        if additions.has_kept(path):
            earlier = parquet.read(path)
            data = pa.concat_tables([earlier.filter(additions.lasting(earlier)), data])
            rows, digest = receipt["kept rows"], receipt["digests"][self._name(kept)]
        else:
            marks = [name for name in table.columns if name == "is_target"]
            rows = int(additions.lasting(parquet.read(path, marks)).sum())
            digest = receipt["digests"][self._name(path)]
            path.replace(kept)
        self._write(table, place, data, rows + len(data), {self._name(kept): digest}, rows)

    def _write(
        self,
        table: Table,
        place: Place,
        data: pa.Table,
        rows: int,
        digests: dict[str, str],
        kept_rows: int | None = None,
    ) -> None:
        path, stamp = asset_path(self.folder, table, *place), self.stamps[table.name]
        footer = {"stamp": stamp} | (
            {} if kept_rows is None else {additions.HAS_KEPT: additions.kept_path(path).name}
        )
        with self.folder.replacing(path) as draft:
            parquet.write(draft, data, data.column_names[: len(table.key)], footer)
        receipt = {
            "stamp": stamp,
            "release": __version__,
            "rows": rows,
            "kept rows": kept_rows,
            "pieces": self.pieces,
            "digests": {self._name(path): file_digest(path), **digests},
            "sources": self.sources,
            "stamps": self.stamps,
            "settings": self.settings.model_dump(
                mode="json", exclude_defaults=True, exclude=set(UNSTAMPED)
            ),
        }
        self.folder.write_record(_receipt_path(path), receipt)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder.path).as_posix()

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

    def is_current(self, table: Table) -> bool:
        receipts = [
            read_receipt(self.folder, table, *place) for place in places_of(self, table.split)
        ]
        return all(each.get("stamp") == self.stamps[table.name] for each in receipts) and all(
            (self.folder.path / name).is_file() and file_digest(self.folder.path / name) == digest
            for each in receipts
            for name, digest in each["digests"].items()
        )

    def drop_spare_files(self, table: Table) -> None:
        """Remove what is left from a time of more shards, pieces or weeks."""
        own = {asset_path(self.folder, table, *place) for place in places_of(self, table.split)}
        for path in (
            set((self.folder.assets / table.name).glob("*.parquet"))
            - own
            - set(map(additions.kept_path, own))
        ):
            _receipt_path(path).unlink(missing_ok=True)
            path.unlink()


def are_whole(folder: Folder, tables: Sequence[Table]) -> bool:
    """Whether one step's tables are all as its last run left them, current or not."""
    if not (receipt := read_receipt(folder, tables[-1], None)):
        return False
    settings = Settings(shards=receipt["settings"].get("shards", Settings().shards))
    return all(
        map(
            FolderStore(folder, settings, receipt["stamps"], {}, receipt["pieces"]).is_current,
            tables,
        )
    )


def attached_files(data: pa.Table) -> list[str]:
    return data["file"].drop_null().to_pylist() if "file" in data.column_names else []


def asset_path(folder: Folder, table: Table, part: Part, piece: int = 0) -> Path:
    if part is None:
        return folder.assets / f"{table.name}.parquet"
    name = part_key(table.split, part) + (f"_{piece:03d}" if piece else "")
    return folder.assets / table.name / f"{name}.parquet"


def read_receipt(folder: Folder, table: Table, part: Part, piece: int = 0) -> dict[str, Any]:
    return read_record(_receipt_path(asset_path(folder, table, part, piece)))


def stored_rows(folder: Folder, table: Table) -> list[dict[str, Any]]:
    """A small table as it was last written, current or not; empty if missing or damaged."""
    try:
        return parquet.read(asset_path(folder, table, None)).to_pylist()
    except OSError, ValueError:
        return []


def stored_facts(folder: Folder) -> Facts | None:
    rows = stored_rows(folder, FACTS)
    return Facts.model_validate_json(rows[0]["json"]) if rows else None


def _receipt_path(path: Path) -> Path:
    # The leading dot keeps it out of the way of tools that read a folder of Parquet files.
    return path.with_name(f".{path.stem}.json")

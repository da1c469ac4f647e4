"""The store in the data folder: a Parquet file and a receipt for each piece of each table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from recsys_assets import __version__
from recsys_assets.compute.kernel import Array
from recsys_assets.errors import StaleError
from recsys_assets.facts import Facts
from recsys_assets.settings import UNSTAMPED, Settings
from recsys_assets.storage import additions, parquet
from recsys_assets.storage.folder import Folder, file_digest, read_record
from recsys_assets.storage.parquet import Where
from recsys_assets.storage.store import Names, Part, Place, part_key, places_of
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import FACTS, ITEMS, USERS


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
        footer = parquet.footer(path)
        is_missing = additions.lacks_kept(path, footer)
        if is_missing or footer.notes.get("stamp", "") != self.stamps.get(table.name):
            key = "" if place.part is None else f" [{part_key(table.split, place.part)}]"
            state = "missing" if is_missing or not path.exists() else "out of date"
            raise StaleError(
                f"The asset {table.name}{key} is {state}. "
                "Materialize it first, or use `recsys run`."
            )
        if table.keeps_rows:
            numbering = cache(partial(self._numbering, place))
            return additions.read(path, footer, columns or table.columns, where, numbering)
        rows = parquet.read(path, columns, where)
        return self._with_models(rows) if "model" in table.columns and not columns else rows

    def head(self, table: Table, part: Part, rows: int, columns: int) -> pa.Table:
        """A few of the partition's rows, without reading it all."""
        if additions.has_kept(path := asset_path(self.folder, table, part)):
            head = parquet.head(additions.kept_path(path), rows, columns)
            return additions.numbered(head, partial(self._numbering, Place(part)))
        head = parquet.head(path, rows, columns)
        return additions.numbered(head, None) if table.keeps_rows else head

    def _numbering(self, place: Place, name: str) -> Array:
        table, own = (USERS, place) if name == "user" else (ITEMS, Place(None))
        rows = self.read(table, own, [name, key := additions.KEYS[name]], {})
        return additions.numbers_by_key(rows[name].to_numpy(), rows[key].to_numpy())

    def write(self, table: Table, place: Place, data: pa.Table) -> None:
        data = self._without_models(data) if "model" in table.columns else data
        digests = {name: file_digest(self.folder.path / name) for name in _attached_files(data)}
        self._write(table, place, data, digests)
        if table.keeps_rows:
            additions.kept_path(asset_path(self.folder, table, *place)).unlink(missing_ok=True)

    def add(self, table: Table, place: Place, data: pa.Table) -> None:
        """Takes rows with keys in place of their numbers. What is stored must be whole."""
        path = asset_path(self.folder, table, *place)
        kept = additions.kept_path(path)
        digests = read_receipt(self.folder, table, *place)["digests"]
        if additions.has_kept(path):
            earlier = additions.lasting(path, table.passing)
            data = pa.concat_tables([earlier, additions.with_keys(data)])
            digest = digests[self._name(kept)]
        elif table.passing:
            with self.folder.replacing(kept) as draft:
                parquet.write(draft, additions.lasting(path, table.passing), (), {})
            digest = file_digest(kept)
        else:
            path.replace(kept)
            digest = digests[self._name(path)]
        self._write(table, place, data, {self._name(kept): digest}, kept)

    def _write(
        self,
        table: Table,
        place: Place,
        data: pa.Table,
        digests: dict[str, str],
        kept: Path | None = None,
    ) -> None:
        path, stamp = asset_path(self.folder, table, *place), self.stamps[table.name]
        footer = {"stamp": stamp}
        if kept:
            footer[additions.KEPT_BYTES] = str(kept.stat().st_size)
        data = additions.with_keys(data) if table.keeps_rows else data
        with self.folder.replacing(path) as draft:
            parquet.write(draft, data, data.column_names[: len(table.key)], footer)
        chosen = self.settings.model_dump(mode="json", exclude_defaults=True, exclude={*UNSTAMPED})
        receipt = {
            "stamp": stamp,
            "release": __version__,
            "rows": len(data) + (parquet.row_count(kept) if kept else 0),
            "pieces": self.pieces,
            "digests": {self._name(path): file_digest(path), **digests},
            "sources": self.sources,
            "stamps": self.stamps,
            "settings": chosen,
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
        own |= set(map(additions.kept_path, own))
        for path in set((self.folder.assets / table.name).glob("*.parquet")) - own:
            _receipt_path(path).unlink(missing_ok=True)
            path.unlink()


def are_whole(folder: Folder, tables: Sequence[Table]) -> bool:
    """Whether one step's tables are all as its last run left them, current or not."""
    if not (receipt := read_receipt(folder, tables[-1], None)):
        return False
    settings = Settings(shards=receipt["settings"].get("shards", Settings().shards))
    store = FolderStore(folder, settings, receipt["stamps"], {}, receipt["pieces"])
    return all(map(store.is_current, tables))


def _attached_files(data: pa.Table) -> list[str]:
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

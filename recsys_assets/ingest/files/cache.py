"""Keeps each parsed file, so that only new and changed files are parsed.

The files are in Arrow's own format, which is mapped into memory with nothing to decode.
"""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.code import code_version
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.threads import thread_map
from recsys_assets.ingest.files.ids import EXCLUDED
from recsys_assets.ingest.files.listings import listed_ids, read_listings
from recsys_assets.ingest.files.parse import parse_file
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.files.roles import FileKind
from recsys_assets.ingest.files.sheet import Sheet
from recsys_assets.settings import Settings
from recsys_assets.storage.folder import digest_of, file_digest, read_record

PLAIN_FIELDS = ("columns", "header", "rows", "first_row", "export", "delimiter")


class SheetCache:
    def __init__(self, raw: RawFiles, settings: Settings) -> None:
        self.raw, self.settings, self.folder = raw, settings, raw.folder
        self.used: set[Path] = set()

    @cached_property
    def excluded(self) -> pa.Array:
        """Read afresh in every run, since these ids may be in no cache."""
        return listed_ids(read_listings(self.raw, "excluded_users", self.settings))

    def load(self, *files: tuple[Path, FileKind]) -> list[list[Sheet]]:
        """Each file's sheets. Their codes stay on disk until they are asked for."""
        homes = [self._home(path, kind) for path, kind in files]
        self.used.update(homes)
        distinct = dict(zip(homes, files, strict=True))
        thread_map(lambda home: self._fill(home, *distinct[home]), distinct)
        names = [self.raw.name(path) for path, _ in files]
        return thread_map(lambda at: _read(homes[at], names[at]), range(len(files)))

    def release(self, path: Path, kind: FileKind) -> None:
        self.used.discard(self._home(path, kind))

    def prune(self) -> None:
        for home in set(self.folder.cache.glob("*/")) - self.used:
            shutil.rmtree(home)

    def _home(self, path: Path, kind: FileKind) -> Path:
        how = (code_version(__name__), kind, self.settings.columns, self.settings.encoding)
        exclusions = self.raw.fingerprint("excluded_users")
        return self.folder.cache / digest_of(self.raw.digest(path), how, exclusions)

    def _fill(self, home: Path, path: Path, kind: FileKind) -> None:
        record = read_record(home / "sheets.json")
        if record and record["digests"] == _digests(home):
            return
        name = self.raw.name(path)
        sheets = [self._erase(sheet) for sheet in parse_file(path, name, kind, self.settings)]
        self._write(home, name, sheets)

    def _erase(self, sheet: Sheet) -> Sheet:
        if "user" not in sheet.values or not len(self.excluded):
            return sheet
        ids = sheet.values["user"]
        ids = pc.if_else(pc.is_in(ids, self.excluded), EXCLUDED, ids)
        return replace(sheet, values=sheet.values | {"user": ids})

    def _write(self, home: Path, name: str, sheets: Sequence[Sheet]) -> None:
        home.mkdir(parents=True, exist_ok=True)
        columns = {
            home / f"{number}.{role}.{part}.arrow": column
            for number, sheet in enumerate(sheets)
            for role, values in sheet.values.items()
            for part, column in (("values", values), ("codes", sheet.codes(role)))
        }
        thread_map(lambda path: _write_column(path, columns[path]), columns)
        described = [
            {
                "suffix": sheet.name.removeprefix(name),
                **{f: getattr(sheet, f) for f in PLAIN_FIELDS},
            }
            for sheet in sheets
        ]
        # Written last: without it, the files above count for nothing.
        record = {"sheets": described, "digests": _digests(home)}
        self.folder.write_record(home / "sheets.json", record)


def _digests(home: Path) -> dict[str, str]:
    paths = sorted(home.glob("*.arrow"))
    return dict(zip((path.name for path in paths), thread_map(file_digest, paths), strict=True))


def _write_column(path: Path, values: pa.Array | Array) -> None:
    batch = pa.record_batch({"column": values})
    with pa.ipc.new_file(str(path), batch.schema) as file:
        file.write(batch)


def _read(home: Path, name: str) -> list[Sheet]:
    def sheet(number: int, record: dict[str, Any]) -> Sheet:
        def column(role: str, part: str) -> pa.Array:
            with pa.memory_map(str(home / f"{number}.{role}.{part}.arrow")) as file:
                return pa.ipc.open_file(file).get_batch(0)[0]

        return Sheet(
            name=name + record["suffix"],
            values={role: column(role, "values") for role in record["columns"]},
            codes=lambda role: column(role, "codes").to_numpy(),
            **{field: record[field] for field in PLAIN_FIELDS},
        )

    return [sheet(*each) for each in enumerate(read_record(home / "sheets.json")["sheets"])]

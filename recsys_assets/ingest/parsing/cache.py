"""Keeps each parsed file, so that only new and changed files are parsed.

A file's sheets share one file in Arrow's own format, which is mapped into memory with nothing to
decode.
"""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from recsys_assets.compute.code import code_version
from recsys_assets.compute.threads import thread_map
from recsys_assets.ingest.files.raw_file import RawFile
from recsys_assets.ingest.files.raw_files import RawFiles
from recsys_assets.ingest.parsing.exclusions import Exclusions
from recsys_assets.ingest.parsing.listings import EXCLUDED_USERS, read_listings
from recsys_assets.ingest.parsing.parse import PARSE_SETTINGS
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.settings import Settings
from recsys_assets.storage.folder import digest_of, file_digest

Parse = Callable[[RawFile, Settings], list[Sheet]]
ARRAYS = ("values", "codes", "readings")
PLAIN_FIELDS = [field.name for field in fields(Sheet) if field.name not in ARRAYS]


class SheetCache:
    def __init__(self, raw: RawFiles, settings: Settings, parse: Parse) -> None:
        self.parse = parse
        self.raw, self.settings, self.folder = raw, settings, raw.folder
        # An entry's name is its key, a dot, and the digest by which damage shows.
        self.entries = {path.name.split(".")[0]: path for path in self.folder.cache.glob("*.arrow")}
        self.used: set[str] = set()

    @cached_property
    def exclusions(self) -> Exclusions:
        """Read afresh in every run, since these ids may be in no cache."""
        return Exclusions(read_listings(self.raw.excluded_users, EXCLUDED_USERS, self.settings))

    def exclusions_digest(self) -> str:
        """Once the files are loaded, it changes whenever there may be someone new to erase."""
        listed, links = self.raw.fingerprint(self.raw.excluded_users), self.exclusions.links
        return digest_of(listed, links.tolist()) if len(links) else listed

    def key(self, file: RawFile) -> str:
        return digest_of(file.name, self.raw.digest(file), self._how)

    @cached_property
    def _how(self) -> str:
        settings = [getattr(self.settings, name) for name in PARSE_SETTINGS]
        exclusions = self.raw.fingerprint(self.raw.excluded_users)
        return digest_of(
            code_version(__name__, self.parse.__module__), self.parse.__name__, settings, exclusions
        )

    def load(self, files: Sequence[RawFile]) -> list[list[Sheet]]:
        """Each file's sheets, without the excluded users."""
        self.used.update(map(self.key, files))
        exclusions = self.exclusions
        thread_map(self._fill, files)
        loaded = [self._read(file) for file in files]
        exclusions.learn(sheet for sheets in loaded for sheet in sheets)
        for at, file in enumerate(files):
            if any(map(exclusions.erased_too_much, loaded[at])):
                self._parse(file)
                loaded[at] = self._read(file)
            if [sheet for sheet in loaded[at] if exclusions.erase_linked(sheet)]:
                self._write(file, loaded[at])
        return loaded

    def release(self, file: RawFile) -> None:
        self.used.discard(self.key(file))

    def prune(self) -> None:
        kept = {self.entries[key] for key in self.used}
        for path in self.folder.cache.iterdir():
            if path.is_dir():  # as earlier releases kept a file
                shutil.rmtree(path)
            elif path.suffix == ".arrow" and path not in kept:
                path.unlink()

    def _fill(self, file: RawFile) -> None:
        path = self.entries.get(self.key(file))
        if not path or path.name.split(".")[1] != file_digest(path):
            self._parse(file)

    def _parse(self, file: RawFile) -> None:
        sheets = self.parse(file, self.settings)
        self.raw.require_unchanged(file)
        for sheet in sheets:
            self.exclusions.erase_listed(sheet)
        self._write(file, sheets)

    def _write(self, file: RawFile, sheets: Sequence[Sheet]) -> None:
        # One row, with a list in each cell, since the arrays differ in length.
        cells = {
            json.dumps([number, part, name]): pa.LargeListArray.from_arrays([0, len(array)], array)
            for number, sheet in enumerate(sheets)
            for part in ARRAYS
            for name, array in getattr(sheet, part).items()
        }
        described = [{name: getattr(sheet, name) for name in PLAIN_FIELDS} for sheet in sheets]
        batch = pa.record_batch({"sheets": [json.dumps(described)], **cells})
        draft, key = self.folder.scratch_file(), self.key(file)
        with pa.ipc.new_file(str(draft), batch.schema) as writer:
            writer.write(batch)
        earlier, path = (
            self.entries.get(key),
            self.folder.cache / f"{key}.{file_digest(draft)}.arrow",
        )
        if earlier:
            earlier.unlink()
        with self.folder.replacing(path) as target:
            draft.replace(target)
        self.entries[key] = path

    def _read(self, file: RawFile) -> list[Sheet]:
        return _read_sheets(self.entries[self.key(file)])


def _read_sheets(path: Path) -> list[Sheet]:
    with pa.memory_map(str(path)) as mapped:
        batch = pa.ipc.open_file(mapped).get_batch(0)
    sheets = [Sheet(**described) for described in json.loads(batch[0][0].as_py())]
    for label, cell in list(zip(batch.column_names, batch.columns, strict=True))[1:]:
        number, part, name = json.loads(label)
        array = cell.values if part == "values" else cell.values.to_numpy(zero_copy_only=False)
        getattr(sheets[number], part)[name] = array
    return sheets

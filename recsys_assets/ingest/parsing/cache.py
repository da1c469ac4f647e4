"""Keeps each parsed file, so that only new and changed files are parsed."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path

from recsys_assets.compute.code import code_version
from recsys_assets.compute.spill import Spill
from recsys_assets.compute.threads import thread_map
from recsys_assets.compute.workers import Workers
from recsys_assets.ingest.files.grid import Workspace
from recsys_assets.ingest.files.raw_file import RawFile
from recsys_assets.ingest.files.raw_files import RawFiles, megabytes
from recsys_assets.ingest.parsing.exclusions import Exclusions
from recsys_assets.ingest.parsing.listings import EXCLUDED_USERS, read_listings
from recsys_assets.ingest.parsing.parse import PARSE_SETTINGS
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.settings import Settings
from recsys_assets.storage import bundle
from recsys_assets.storage.folder import digest_of

Parse = Callable[[RawFile, Settings, Workspace], list[Sheet]]
HUGE_MEGABYTES = 1000
ARRAYS = ("values", "codes", "readings")
PLAIN_FIELDS = [field.name for field in fields(Sheet) if field.name not in (*ARRAYS, "version")]


class SheetCache:
    def __init__(self, raw: RawFiles, settings: Settings, parse: Parse, workers: Workers) -> None:
        self.parse, self.workspace = parse, Workspace(workers, Spill(raw.folder.scratch_file))
        self.raw, self.settings, self.folder = raw, settings, raw.folder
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
        # A huge file's distinct ids take gigabytes, so such files go one after the other.
        huge = [file for file in files if megabytes([file]) > HUGE_MEGABYTES]
        thread_map(self._fill, [huge, *([file] for file in files if file not in huge)])
        loaded = [self._read(file) for file in files]
        exclusions.learn(sheet for sheets in loaded for sheet in sheets)
        for at, file in enumerate(files):
            if any(map(exclusions.erased_too_much, loaded[at])):
                self._parse(file)
                loaded[at] = self._read(file)
            if [sheet for sheet in loaded[at] if exclusions.erase_linked(sheet)]:
                self._write(file, loaded[at])
                loaded[at] = self._read(file)
        return loaded

    def release(self, file: RawFile) -> None:
        self.used.discard(self.key(file))

    def prune(self, *others: Path) -> None:
        kept = {*(self.entries[key] for key in self.used), *others}
        for path in self.folder.cache.iterdir():
            if path.is_dir():  # as earlier releases kept a file
                shutil.rmtree(path)
            elif path.suffix == ".arrow" and path not in kept:
                path.unlink()

    def _fill(self, files: Sequence[RawFile]) -> None:
        for file in files:
            if not (path := self.entries.get(self.key(file))) or not bundle.is_whole(path):
                self._parse(file)

    def _parse(self, file: RawFile) -> None:
        sheets = self.parse(file, self.settings, self.workspace)
        self.raw.require_unchanged(file)
        for sheet in sheets:
            self.exclusions.erase_listed(sheet)
        self._write(file, sheets)

    def _write(self, file: RawFile, sheets: Sequence[Sheet]) -> None:
        arrays = {
            json.dumps([number, part, name]): array
            for number, sheet in enumerate(sheets)
            for part in ARRAYS
            for name, array in getattr(sheet, part).items()
        }
        described = [{name: getattr(sheet, name) for name in PLAIN_FIELDS} for sheet in sheets]
        if earlier := self.entries.get(key := self.key(file)):
            earlier.unlink()
        self.entries[key] = bundle.write(self.folder, key, described, arrays)

    def _read(self, file: RawFile) -> list[Sheet]:
        described, arrays = bundle.read(path := self.entries[self.key(file)])
        sheets = [Sheet(**each, version=path.name) for each in described]
        for label, array in arrays.items():
            number, part, name = json.loads(label)
            own = array if part == "values" else array.to_numpy(zero_copy_only=False)
            getattr(sheets[number], part)[name] = own
        return sheets

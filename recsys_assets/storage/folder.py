"""A data folder: its layout, lock, format version and atomic writes."""

import hashlib
import json
import os
import shutil
import stat
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock, Timeout

from recsys_assets.errors import InputError
from recsys_assets.settings import Settings, valid_settings
from recsys_assets.storage import access

FORMAT_VERSION = 2
ENVIRONMENT_VARIABLE = "RECSYS_DATA_DIR"


def digest_of(*values: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(values, sort_keys=True, default=str).encode())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def read_record(path: Path) -> dict[str, Any]:
    """One of our own JSON files. They can all be rebuilt, so a damaged one counts as absent."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return {}


class Folder:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or os.environ.get(ENVIRONMENT_VARIABLE) or "data").absolute()
        self.raw = self.path / "raw"
        self.assets = self.path / "assets"
        self.exports = self.path / "exports"
        self.cache = self.path / "cache"
        self.served = self.assets / ".served.arrow"
        self.scratch = self.path / "scratch"

    @property
    def settings(self) -> Settings:
        """As the file has them now, for those that no run can override."""
        return valid_settings(self.path)

    @cached_property
    def dagster_home(self) -> Path:
        return self.path / (self.settings.history or "dagster")

    @contextmanager
    def locked(self, on_wait: Callable[[str], Any] = lambda message: None) -> Iterator[None]:
        """Hold the folder for one run. The system frees the lock however the process ends."""
        self.require_raw()
        lock = FileLock(self.path / ".lock", is_singleton=True, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait(f"Waiting for another run on {self.path} to finish.")
            lock.acquire()
        try:
            if lock.lock_counter == 1:
                self.check_format()
                shutil.rmtree(self.scratch, ignore_errors=True)
                self._keep_private()
                self.write_record(self.path / "format.json", {"format_version": FORMAT_VERSION})
            yield
        finally:
            if lock.lock_counter == 1 and self.scratch.is_dir():
                self._keep_private()  # Dagster makes its files by itself
                for pulled in self.scratch.glob("*.arrow"):  # it may hold erased users
                    pulled.unlink()
            lock.release()

    def closed_bits(self) -> int:
        """The permissions that raw/ withholds. scratch/ is made anew in each run, without them."""
        if not self.scratch.is_dir():
            self.scratch.mkdir(parents=True, exist_ok=True)
            made = self.scratch.stat()
            self.scratch.chmod((made.st_mode | 0o055) & ~access.closed_bits(self.raw, made.st_gid))
        mode = self.scratch.stat().st_mode
        return sum(bits for bits in (stat.S_IRWXG, stat.S_IRWXO) if not mode & bits)

    def _keep_private(self) -> None:
        closed = self.closed_bits()
        derived = [self.cache, self.assets, self.exports]
        derived += [self.dagster_home] * (self.dagster_home / "dagster.yaml").exists()
        for path in (*derived, self.path / ".lock", self.path / "format.json"):
            access.close(path, closed)

    @property
    def has_input(self) -> bool:
        return self.raw.is_dir() or bool(self.settings.sources)

    def require_raw(self) -> None:
        if not self.has_input:
            raise InputError(
                f"There is no folder {self.raw}. Create it and put your purchase files in it, "
                "or name another data folder with --data."
            )

    def check_format(self) -> None:
        version = read_record(self.path / "format.json").get("format_version", FORMAT_VERSION)
        if version not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{self.path} has format version {version}, and this release knows version "
                f"{FORMAT_VERSION}. Upgrade recsys-assets. Nothing was changed."
            )

    def scratch_file(self) -> Path:
        self.closed_bits()  # which makes the folder
        return self.scratch / uuid.uuid4().hex

    @contextmanager
    def replacing(self, target: Path, durable: bool = False) -> Iterator[Path]:
        """Yield a path to write to, which then takes the target's place in one step.

        `durable` also survives a power cut. Assets do without, since their receipts reveal damage.
        """
        closed = self.closed_bits()
        for parent in reversed(target.relative_to(self.path).parents):
            (self.path / parent).mkdir(0o777 & ~closed, exist_ok=True)
        # Beside the target, since exports/ may be a mount; one name, so that kills leave one file.
        draft = target.with_name(f".{target.name}.draft") if durable else self.scratch_file()
        try:
            draft.touch(0o666 & ~closed)
            yield draft
            access.close(draft, closed)
            if durable:
                with draft.open("r+b") as file:
                    os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def write_record(self, path: Path, record: dict[str, Any]) -> None:
        with self.replacing(path) as draft:
            draft.write_text(json.dumps(record))

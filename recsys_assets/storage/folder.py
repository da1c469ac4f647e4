"""A data folder: its layout, lock, format version and atomic writes."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock, Timeout

from recsys_assets.errors import InputError

FORMAT_VERSION = 1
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
    except (FileNotFoundError, ValueError):
        return {}


class Folder:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or os.environ.get(ENVIRONMENT_VARIABLE) or "data").absolute()
        self.raw = self.path / "raw"
        self.assets = self.path / "assets"
        self.exports = self.path / "exports"
        self.cache = self.path / "cache"
        self.scratch = self.path / "scratch"
        self.dagster_home = self.path / "dagster"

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
                self.write_record(self.path / "format.json", {"format_version": FORMAT_VERSION})
            yield
        finally:
            lock.release()

    def require_raw(self) -> None:
        if not self.raw.is_dir():
            raise InputError(
                f"There is no folder {self.raw}. Create it and put your purchase files in it, "
                "or name another data folder with --data."
            )

    def check_format(self) -> None:
        version = read_record(self.path / "format.json").get("format_version", FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, and this release knows version "
                f"{FORMAT_VERSION}. Upgrade recsys-assets. Nothing was changed."
            )

    def scratch_file(self) -> Path:
        self.scratch.mkdir(exist_ok=True)
        return self.scratch / uuid.uuid4().hex

    @contextmanager
    def replacing(self, target: Path, durable: bool = False) -> Iterator[Path]:
        """Yield a path to write to, which then takes the target's place in one step.

        `durable` also survives a power cut. Assets do without, since their receipts reveal damage.
        """
        target.parent.mkdir(parents=True, exist_ok=True)
        # Beside the target, since exports/ may be a mount; one name, so that kills leave one file.
        draft = target.with_name(f".{target.name}.draft") if durable else self.scratch_file()
        try:
            yield draft
            if durable:
                with draft.open("r+b") as file:
                    os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def write_record(self, path: Path, record: dict[str, Any]) -> None:
        with self.replacing(path) as draft:
            draft.write_text(json.dumps(record))

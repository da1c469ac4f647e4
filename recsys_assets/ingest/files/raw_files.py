"""What lies in raw/: each file's purpose, told by its name, and its digest."""

import os
import re
from collections import defaultdict
from pathlib import Path

from recsys_assets.errors import InputError
from recsys_assets.ingest.files.formats import is_readable
from recsys_assets.storage.folder import Folder, digest_of, file_digest, read_record

PURPOSES = {
    "items": r"(items|products|articles|catalog|catalogue)(_export(_\d+)?)?",
    "users": r"(users|customers)(_export(_\d+)?)?",
    "wanted_users": "sample_submission",
    "unavailable": "unavailable",
    "excluded_users": "excluded_users",
    "text": "readme|license|notes",
}
DOCUMENTS = (".md", ".pdf", ".ini", ".db", ".crc")
INSTACART_ONLY = {"order_products__prior", "order_products__train"}


def stem(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).stem


def visible_files(folder: Folder) -> list[Path]:
    """Leaves out hidden files, Excel's lock files and markers such as _SUCCESS."""
    return sorted(
        path
        for parent, _, names in os.walk(folder.raw, followlinks=True)
        for path in (Path(parent, name) for name in names)
        if path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder.raw).parts)
        and not (path.name.startswith("_") and not path.suffix)
    )


class RawFiles:
    LOG_PURPOSES = ("log", "items", "users", "wanted_users", "excluded_users", "unreadable")

    def __init__(self, folder: Folder) -> None:
        folder.require_raw()
        self.folder = folder
        self.by_purpose: dict[str, list[Path]] = defaultdict(list)
        for path in visible_files(folder):
            self.by_purpose[_purpose(path)].append(path)
        self._known = read_record(folder.cache / "digests.json")

    @property
    def is_instacart(self) -> bool:
        stems = set(map(stem, self.by_purpose["log"]))
        return bool(stems & INSTACART_ONLY) or {"orders", "aisles", "departments"} <= stems

    def name(self, path: Path) -> str:
        return path.relative_to(self.folder.raw).as_posix()

    def digest(self, path: Path) -> str:
        """Remembered for as long as the file system shows no write: ctime cannot be set back."""
        status = path.stat()
        state = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        known = self._known.get(self.name(path), {})
        if known.get("state") != state:
            known = self._known[self.name(path)] = {"state": state, "digest": file_digest(path)}
            self.folder.write_record(self.folder.cache / "digests.json", self._known)
        return known["digest"]

    def fingerprint(self, *purposes: str) -> str:
        paths = [path for purpose in purposes for path in self.by_purpose[purpose]]
        return digest_of([(self.name(path), self.digest(path)) for path in paths])

    def warnings(self) -> list[str]:
        return [
            f"{self.name(path)} was not read: it is no CSV, TSV, Parquet or Excel file."
            for path in self.by_purpose["unreadable"]
        ]

    def require_log(self) -> list[Path]:
        if not self.by_purpose["log"]:
            raise InputError(
                f"There is no purchase file in {self.folder.raw}. Put one there: a CSV with the "
                "columns date, user_id and item_id, a shop's order export, H&M's "
                "transactions_train.csv or Instacart's files. " + " ".join(self.warnings())
            )
        return self.by_purpose["log"]


def _purpose(path: Path) -> str:
    named = next((p for p, pattern in PURPOSES.items() if re.fullmatch(pattern, stem(path))), "log")
    if named == "text" or path.suffix.lower() in DOCUMENTS:
        return "text"
    if named in ("excluded_users", "unavailable") and not is_readable(path):
        raise InputError(f"{path.name} cannot be read, and must not be ignored. Save it as CSV.")
    return named if is_readable(path) else "unreadable"

"""The files in raw/: which of them hold rules, and their digests."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cached_property

from recsys_assets.errors import InputError
from recsys_assets.ingest.files import names
from recsys_assets.ingest.files.listing import visible_files
from recsys_assets.ingest.files.queries import Queries
from recsys_assets.ingest.files.raw_file import RawFile
from recsys_assets.storage.folder import Folder, digest_of, file_digest, read_record

# These match a whole title.
PEOPLE, ERASED = r"(user|customer|client|member|buyer|email)s?", r"(excluded?|exclusions?|erased)"
EXCLUDED_USERS = rf"(\w+_)?({ERASED}_?{PEOPLE}|{PEOPLE}_(to_)?{ERASED})(_\w+|\d\w*)?|{ERASED}[_\d]*"
UNAVAILABLE = r"unavailable(_\w+|\d\w*)?"
SUPPLY = {
    "stock": r"(current_)?(stock|inventory)(_levels?|_on_hand)?",
    "incoming": r"incoming(_stock|_deliveries)?",
    "stockouts": r"stock_?outs",
    "promotions": r"promotions|promos",
}


class RawFiles:
    """Files of rules and of supply go by their name. What any other table holds is told from its
    columns."""

    def __init__(self, folder: Folder) -> None:
        folder.require_raw()
        self.folder, self.queries = folder, Queries(folder)
        self.tables: list[RawFile] = []
        self.excluded_users: list[RawFile] = []
        self.unavailable: list[RawFile] = []
        self.supply: dict[str, list[RawFile]] = {purpose: [] for purpose in SUPPLY}
        for file in visible_files(folder.raw) + self.queries.files():
            titles = names.titles(file.name)
            if re.search("order|sale|purchase|transaction", titles[0]):
                self.tables.append(file)
            elif any(re.fullmatch(EXCLUDED_USERS, title) for title in titles):
                self.excluded_users.append(file)
            elif any(re.fullmatch(UNAVAILABLE, title) for title in titles):
                self.unavailable.append(file)
            else:
                named = (
                    p
                    for p in SUPPLY
                    for title in titles
                    if re.fullmatch(rf"({SUPPLY[p]})(_export)?[_\d]*", title)
                )
                self.supply.get(next(named, ""), self.tables).append(file)

    @property
    def of_log(self) -> list[RawFile]:
        return self.tables + self.excluded_users

    @property
    def of_supply(self) -> list[RawFile]:
        return [file for files in self.supply.values() for file in files]

    @property
    def every(self) -> list[RawFile]:
        return [*self.of_log, *self.unavailable, *self.of_supply]

    def pull(self, files: list[RawFile], timezone: str | None) -> None:
        """Runs the queries among these. A list of rules may well be empty, but no table of data."""
        tables = {file.name for file in (*self.tables, *self.supply["stock"])}
        may_be_empty = {name for name in tables if re.search("return|refund", name.lower())}
        self.queries.pull((f.name for f in files if f.fetch), tables - may_be_empty, timezone)

    def fingerprint(self, files: list[RawFile]) -> str:
        return digest_of([(file.name, self.digest(file)) for file in files])

    def digest(self, file: RawFile) -> str:
        if file.fetch:
            return self.queries.digest(file.name)
        return file.problem or self._digests[file.outer_name]["digest"] + file.member

    def require_unchanged(self, file: RawFile) -> None:
        """What was read must be what the digest is of, since the cache goes by that."""
        if not file.fetch and file.state() != self._digests[file.outer_name]["state"]:
            raise InputError(
                f"{file.name} changed while it was read. Run again once it is complete."
            )

    @cached_property
    def _digests(self) -> dict[str, dict]:
        """Remembered for as long as the file system shows no write."""
        known, now = read_record(record := self.folder.cache / "digests.json"), {}
        files = {
            file.outer_name: file for file in self.every if not file.problem and not file.fetch
        }
        for key, file in files.items():
            state, path = file.state(), file.path
            is_known = known.get(key, {}).get("state") == state
            now[key] = known[key] if is_known else {"state": state, "digest": file_digest(path)}
        if now != known:
            self.folder.write_record(record, now)
        return now


def use_chosen(name: str, uses: Mapping[str, str]) -> str:
    """What the setting `files` says of a file or a worksheet, if anything."""
    return uses.get(name) or next((uses[each] for each in uses if fnmatchcase(name, each)), "")


def megabytes(files: Iterable[RawFile]) -> float:
    return sum(path.stat().st_size for path in {f.path for f in files if f.path.is_file()}) / 1e6

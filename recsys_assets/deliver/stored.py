"""Opens a data folder's tables as they were built, whatever the release, code and settings."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from recsys_assets.deliver.readable import readable
from recsys_assets.errors import StaleError
from recsys_assets.facts import Facts
from recsys_assets.ingest.steps import ingest
from recsys_assets.settings import UNSTAMPED, parse_settings
from recsys_assets.storage.additions import KEYS
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.folder_store import FolderStore, read_receipt
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.store import scan
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import FACTS, ITEMS, USERS


@dataclass
class StoredTables:
    """One table, and those that it was made from. Reading one that has changed since fails."""

    folder: Folder
    result: Table
    part: int = 0  # the partition to go by, if the table is split

    def __post_init__(self) -> None:
        self.folder.check_format()
        self.receipt = read_receipt(
            self.folder, self.result, self.part if self.result.split else None
        )
        if not self.receipt:
            raise StaleError(
                f"{self.result.name} has not been built in {self.folder.path}. Use `recsys run`."
            )
        self.settings = parse_settings(self.receipt["settings"])

    def open(self, table: Table) -> LazyTable:
        return scan(self._store(table), table)

    @cached_property
    def facts(self) -> Facts:
        try:
            return Facts.from_table(self.open(FACTS).read())
        except StaleError as error:
            why = f"{self.result.name} is from before the last run read raw/. Use `recsys run`."
            raise StaleError(why) from error

    def readable(self, rows: pa.Table) -> pa.Table:
        return readable(rows, self.open(USERS), self.open(ITEMS), self.facts)

    def load(self, parts: Iterable[int] = ()) -> pa.Table:
        """The table with real ids. By default, all of its partitions."""
        rows = scan(self._store(self.result), self.result, list(parts)).read()
        return self.readable(rows.select([n for n in rows.column_names if n not in KEYS.values()]))

    def _store(self, table: Table) -> FolderStore:
        stamps = self.receipt.get("stamps", {})
        if not stamps:  # such a receipt tells only which log its table was made from
            other = read_receipt(self.folder, table, 0 if table.split else None)
            if other and _log_of(other) == _log_of(self.receipt):
                stamps = {table.name: other["stamp"]}
        return FolderStore(self.folder, self.settings, stamps, {}, self.receipt.get("pieces", 1))


def _log_of(receipt: dict) -> tuple:
    settings = {
        n: receipt["settings"].get(n) for n in ingest.parameters.all_settings - set(UNSTAMPED)
    }
    return receipt.get("release"), receipt["sources"][ingest.name], settings

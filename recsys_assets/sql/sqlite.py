"""SQLite, which has no schemas, and whose columns may hold values of any type."""

from collections.abc import Generator
from pathlib import Path
from typing import Self

import pyarrow as pa

from recsys_assets.sql.database import MARK, Database, identifier

BUSY_MILLISECONDS = 60_000


class Sqlite(Database):
    TYPES = {  # noqa: RUF012
        pa.string(): "TEXT",
        pa.bool_(): "BOOLEAN",
        pa.int32(): "INTEGER",
        pa.int64(): "INTEGER",
        pa.float32(): "REAL",
        pa.float64(): "REAL",
        pa.date32(): "DATE",
    }

    @classmethod
    def open(cls, path: Path, writes: bool) -> Self:
        from adbc_driver_sqlite import dbapi

        if (is_new := not path.exists()) and not (writes and path.parent.is_dir()):
            raise FileNotFoundError(f"There is no file {path.absolute()}")
        url = f"{path.absolute().as_uri()}?mode={'rwc' if writes else 'ro'}"
        database = cls(dbapi.connect(url, autocommit=True), None)
        database.read(f"PRAGMA busy_timeout = {BUSY_MILLISECONDS}")
        database.read("PRAGMA secure_delete = on")  # or erased ids would stay in free pages
        if is_new:  # so that readers need not wait for a publish
            database.read("PRAGMA journal_mode = WAL")
        return database

    def stream(self, query: str, timezone: str | None) -> Generator[pa.RecordBatch]:
        names = self._fields(query).names
        return self._batches(
            query, {n: f"coalesce(CAST({identifier(n)} AS TEXT), '')" for n in names}
        )

    def is_ours(self, table: str) -> bool | None:
        found = self.read("SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE", table)[
            "sql"
        ]
        return f"CONSTRAINT {MARK}" in found[0].as_py() if len(found) else None

    def begin_writing(self) -> None:
        self.execute("BEGIN IMMEDIATE")

    def commit(self) -> None:
        self.execute("COMMIT")

    def storable(self, rows: pa.Table) -> pa.Table:
        """By way of text, a single-precision 0.1 does not become 0.10000000149."""
        columns = [
            column.cast(pa.string()).cast(pa.float64()) if column.type == pa.float32() else column
            for column in rows.columns
        ]
        return pa.table(columns, rows.column_names)

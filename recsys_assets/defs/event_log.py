"""Dagster's SQLite event log, with its databases kept open. The files are the usual ones."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

import dagster as dg
import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage

BUSY_SECONDS = 30


class KeptOpenEventLog(SqliteEventLogStorage):
    """The stock class makes a new engine for every event, which compiles its statements again, and
    closes the database, which rewrites and syncs the file. That is most of a small shop's run."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.engines: dict[str, sqlalchemy.Engine] = {}
        self.known_table = cache(super().has_table)
        super().__init__(*arguments, **options)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def has_table(self, table_name: str) -> bool:
        return self.known_table(table_name)

    def index_connection(self) -> Any:
        return self.run_connection("index")

    @contextmanager
    def run_connection(self, run_id: Any = None) -> Iterator[sqlalchemy.Connection]:
        if run_id not in self.engines:
            with super().run_connection(run_id):  # makes the tables
                address = self.conn_string_for_shard(run_id)
            engine = sqlalchemy.create_engine(address, connect_args={"timeout": BUSY_SECONDS})
            sqlalchemy.event.listen(engine, "connect", _sync_less)
            self.engines[run_id] = engine
        with self.engines[run_id].begin() as connection:
            yield connection

    def store_event(self, event: dg.EventLogEntry) -> None:
        super().store_event(event)
        # The UI follows a run by watching this file, and the event is only in its write-ahead log.
        os.utime(self.path_for_shard(event.run_id))

    def dispose(self) -> None:
        for engine in self.engines.values():
            engine.dispose()
        super().dispose()


def _sync_less(connection: Any, record: Any) -> None:
    """With a write-ahead log, a power cut may then lose the last events, but never the database."""
    connection.execute("PRAGMA synchronous = NORMAL")

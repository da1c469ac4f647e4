"""Makes Dagster's run history several times quicker to write, which is most of a small run."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

import sqlalchemy
from alembic.script import ScriptDirectory
from dagster._core.storage.event_log.sqlite import sqlite_event_log
from dagster._core.storage.runs.sqlite import sqlite_run_storage

BUSY_SECONDS = 30


@contextmanager
def quick_history() -> Iterator[None]:
    """For every event, Dagster makes a new engine, which compiles its statements again, looks for
    its tables, and closes the database, which rewrites and syncs the file. For every database, it
    loads all its migration scripts. This keeps them all for the length of a run."""
    with ExitStack() as stack:

        def replace(owner: object, name: str, value: object) -> None:
            stack.enter_context(patch.object(owner, name, value))

        @cache
        def engine_for(url: str) -> sqlalchemy.Engine:
            engine = sqlalchemy.create_engine(url, connect_args={"timeout": BUSY_SECONDS})
            sqlalchemy.event.listen(engine, "connect", _configure)
            stack.callback(engine.dispose)
            replace(engine, "dispose", lambda: None)
            return engine

        for module in (sqlite_event_log, sqlite_run_storage):
            replace(module, "create_engine", lambda url, **options: engine_for(url))
        replace(ScriptDirectory, "from_config", cache(ScriptDirectory.from_config))
        events = sqlite_event_log.SqliteEventLogStorage
        replace(events, "has_table", cache(events.has_table))
        yield


def _configure(connection: sqlite3.Connection, record: Any) -> None:
    connection.execute("PRAGMA secure_delete = ON")  # an erased preview must leave no trace
    # With a write-ahead log, a power cut may then lose the last events, but never the database.
    connection.execute("PRAGMA synchronous = NORMAL")

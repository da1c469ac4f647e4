"""Makes Dagster's run history several times quicker to write, which is most of a small run."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Engine, event


@contextmanager
def quick_history() -> Iterator[None]:
    """Dagster opens and closes a database for every event, and closing the last connection
    rewrites and syncs the file. So keep one open, and sync at checkpoints only, which with a
    write-ahead log risks the last events in a power cut but never the database."""
    kept: dict[str, sqlite3.Connection] = {}

    def on_connect(connection: Any, record: Any) -> None:
        if not isinstance(connection, sqlite3.Connection):
            return
        connection.execute("PRAGMA secure_delete = ON")  # an erased preview must leave no trace
        path = connection.execute("PRAGMA database_list").fetchone()[2]
        if path not in kept and connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
            kept[path] = sqlite3.connect(path, check_same_thread=False)
            kept[path].execute("PRAGMA schema_version").fetchall()
        if path in kept:
            connection.execute("PRAGMA synchronous = NORMAL")

    event.listen(Engine, "connect", on_connect)
    try:
        yield
    finally:
        event.remove(Engine, "connect", on_connect)
        for connection in kept.values():
            connection.close()

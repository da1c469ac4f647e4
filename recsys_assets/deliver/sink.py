"""Publishes the exports as tables, all in one transaction.

Rows are deleted and copied in anew. Swapping tables would take along their views and lose their
grants, and TRUNCATE would show a reader with an earlier snapshot an empty table.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from pathlib import PurePosixPath
from typing import NamedTuple

import pyarrow as pa

from recsys_assets.compute.arrow import nan_as_null
from recsys_assets.deliver.exports.erasure import USER_COLUMNS, Covers
from recsys_assets.errors import InputError
from recsys_assets.settings import Sink, sql_name
from recsys_assets.sql.connect import with_database
from recsys_assets.sql.database import Database

PUBLISHED = "_published"  # a row for each table, with the stamp of the export that it holds
PUBLISHED_COLUMNS = pa.schema({"name": pa.string(), "stamp": pa.string()})


class Result(NamedTuple):
    stamp: str
    rows: int
    parts: Iterator[pa.Table]  # made only if they are needed


def require_writable(sink: Sink | None) -> None:
    """Comes first in a run, so that a wrong password or a missing right changes nothing."""

    def work(database: Database) -> None:
        _begin(database, ())
        database.provide(PUBLISHED, PUBLISHED_COLUMNS)
        database.delete(PUBLISHED, "name", pa.array([""]))  # as erasure does; it is rolled back

    if sink:
        with_database("sink", sink.url_env, work, sink.schema_name)


def publish(sink: Sink, results: Mapping[str, Result], last_day: date | None) -> list[str]:
    """Takes the results by file. Returns the tables that were not up to date."""
    tables = {
        sql_name(str(PurePosixPath(file).with_suffix(""))): each for file, each in results.items()
    }

    def work(database: Database) -> list[str]:
        stamps = _begin(database, tables)
        due = [
            name
            for name, each in tables.items()
            if stamps.get(name) != each.stamp or (each.rows and database.is_empty(name))
        ]
        for name in due:
            _replace(database, name, (_typed(part, last_day) for part in tables[name].parts))
        if due:
            stamps |= {name: tables[name].stamp for name in due}
            _replace(
                database,
                PUBLISHED,
                [pa.table([list(stamps), list(stamps.values())], schema=PUBLISHED_COLUMNS)],
            )
            database.commit()
        return due

    return with_database("sink", sink.url_env, work, sink.schema_name)


def erase_from(sink: Sink, covers: Covers) -> None:
    """Also from the tables of goals that this run skips."""

    def work(database: Database) -> None:
        for name in _begin(database, ()):
            for column in set(database.columns(name)).intersection(USER_COLUMNS):
                ids = database.read(f"SELECT DISTINCT {column} FROM {database.name(name)}")[column]
                ids = ids.drop_null().cast(pa.string()).combine_chunks()
                database.delete(name, column, ids.filter(covers(ids)))
        database.commit()

    with_database("sink", sink.url_env, work, sink.schema_name)


def _begin(database: Database, names: Iterable[str]) -> dict[str, str]:
    """Returns the stamps of the tables that were published before, and are still ours."""
    database.begin_writing()
    for name in (PUBLISHED, *names):
        if database.is_ours(name) is False:
            raise InputError(
                f"sink: {database.name(name)} exists, and recsys did not make it. Give the results "
                "a schema or an SQLite file of their own. No table was changed."
            )
    if not database.is_ours(PUBLISHED):
        return {}
    rows = database.read(f"SELECT name, stamp FROM {database.name(PUBLISHED)}").to_pylist()
    return {row["name"]: row["stamp"] for row in rows if database.is_ours(row["name"])}


def _replace(database: Database, name: str, parts: Iterable[pa.Table]) -> None:
    for number, rows in enumerate(parts):
        if number == 0:
            database.provide(name, rows.schema)
            database.execute(f"DELETE FROM {database.name(name)}")
        if len(rows):
            database.append(name, rows)


def _typed(rows: pa.Table, last_day: date | None) -> pa.Table:
    columns = [nan_as_null(c) if pa.types.is_floating(c.type) else c for c in rows.columns]
    day = pa.repeat(pa.scalar(last_day, pa.date32()), len(rows))
    return pa.table([*columns, day], [*rows.column_names, "last_day"])

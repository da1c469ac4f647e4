"""What the rest of the package asks of a database. Names are quoted, and values travel as data."""

import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping
from typing import Any, ClassVar

import pyarrow as pa

# A constraint of this name marks each table that this package made.
MARK = "made_by_recsys_assets"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database(ABC):
    """One connection. All that is done on it is one transaction, until `commit`."""

    TYPES: ClassVar[Mapping[pa.DataType, str]]

    def __init__(self, connection: Any, schema: str | None) -> None:
        self.connection, self.schema = connection, schema

    @abstractmethod
    def stream(self, query: str, timezone: str | None) -> Generator[pa.RecordBatch]:
        """The query's rows, with anything unusual as text. There is always a first batch."""

    @abstractmethod
    def is_ours(self, table: str) -> bool | None:
        """None if the name is free."""

    def begin_writing(self) -> None:  # noqa: B027
        """Comes before any change."""

    def commit(self) -> None:
        self.connection.commit()

    def storable(self, rows: pa.Table) -> pa.Table:
        return rows

    def execute(self, statement: str) -> None:
        with self.connection.cursor() as cursor:
            cursor.execute(statement)

    def read(self, query: str, *values: str) -> pa.Table:
        with self.connection.cursor() as cursor:
            cursor.execute(query, values or None)
            return cursor.fetch_arrow_table()

    def name(self, table: str) -> str:
        return ".".join(map(identifier, filter(None, (self.schema, table))))

    def columns(self, table: str) -> list[str]:
        return self.read(f"SELECT * FROM {self.name(table)} LIMIT 0").column_names

    def is_empty(self, table: str) -> bool:
        return not len(self.read(f"SELECT 1 FROM {self.name(table)} LIMIT 1"))

    def provide(self, table: str, fields: pa.Schema) -> None:
        """Creates the table, or adds the columns that it lacks. A view may use any, so all stay."""
        declared = {f.name: f"{identifier(f.name)} {self.TYPES[f.type]}" for f in fields}
        if self.is_ours(table) is None:
            columns = ", ".join(declared.values())
            self.execute(
                f"CREATE TABLE {self.name(table)} ({columns}, CONSTRAINT {MARK} CHECK (true))"
            )
        present = self.columns(table)
        for column in (column for column in declared if column not in present):
            self.execute(f"ALTER TABLE {self.name(table)} ADD COLUMN {declared[column]}")

    def append(self, table: str, rows: pa.Table) -> None:
        with self.connection.cursor() as cursor:
            cursor.adbc_ingest(table, self.storable(rows), "append", db_schema_name=self.schema)

    def delete(self, table: str, column: str, values: pa.Array) -> None:
        """The rows that have one of these values."""
        with self.connection.cursor() as cursor:
            cursor.adbc_ingest(MARK, pa.table({"value": values}), temporary=True)
        is_listed = f"{identifier(column)} IN (SELECT value FROM {MARK})"
        self.execute(f"DELETE FROM {self.name(table)} WHERE {is_listed}")
        self.execute(f"DROP TABLE {MARK}")

    def _batches(self, query: str, columns: Mapping[str, str]) -> Generator[pa.RecordBatch]:
        """`columns` has an expression for each name."""
        chosen = ", ".join(f"{each} AS {identifier(name)}" for name, each in columns.items())
        with self.connection.cursor() as cursor:
            cursor.execute(f"SELECT {chosen} FROM {subquery(query)}")
            reader = cursor.fetch_record_batch()
            yield next(reader, pa.RecordBatch.from_pylist([], reader.schema))
            yield from reader

    def _fields(self, query: str) -> pa.Schema:
        fields = self.read(f"SELECT * FROM {subquery(query)} LIMIT 0").schema
        if twice := [name for name in fields.names if fields.names.count(name) > 1]:
            raise pa.ArrowInvalid(f"The query has two columns called '{twice[0]}'. Rename one")
        return fields


def subquery(query: str) -> str:
    bare = re.sub(r";[;\s]*(--[^\n']*(\n\s*|\Z))*\Z", "", query.strip())
    return f"({bare}\n) AS source"  # the line break ends a last comment

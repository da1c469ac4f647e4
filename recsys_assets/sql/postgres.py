"""PostgreSQL, in and out by binary COPY."""

from collections.abc import Generator
from typing import Self
from zoneinfo import available_timezones

import pyarrow as pa

from recsys_assets.sql.database import MARK, Database, identifier

PLAIN = (
    pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_date,
    pa.types.is_timestamp,
)  # fmt: skip
OWNERSHIP = f"""
    SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND conname = '{MARK}') AS ours
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = $1::name AND c.relname = $2::name"""


class Postgres(Database):
    TYPES = {  # noqa: RUF012
        pa.string(): "text",
        pa.bool_(): "boolean",
        pa.int32(): "integer",
        pa.int64(): "bigint",
        pa.float32(): "real",
        pa.float64(): "double precision",
        pa.date32(): "date",
    }

    @classmethod
    def open(cls, url: str, schema: str | None) -> Self:
        from adbc_driver_postgresql import dbapi

        return cls(dbapi.connect(url), schema)

    def stream(self, query: str, timezone: str | None) -> Generator[pa.RecordBatch]:
        """A time with a zone arrives in UTC. Unless the shop's zone is set, which ingest moves it
        into, it gets the zone that the database would show it in."""
        self.execute("SET TRANSACTION READ ONLY")
        shown_in = self.read("SELECT current_setting('TimeZone')")[0][0].as_py()
        zone = shown_in if not timezone and shown_in in available_timezones() else "UTC"
        columns = {
            field.name: identifier(field.name) + "::text" * (not any(f(field.type) for f in PLAIN))
            for field in self._fields(query)
        }
        for batch in self._batches(query, columns):
            yield batch.cast(pa.schema(_in_zone(field, zone) for field in batch.schema))

    def is_ours(self, table: str) -> bool | None:
        found = self.read(OWNERSHIP, self.schema or "", table)["ours"]
        return found[0].as_py() if len(found) else None

    def begin_writing(self) -> None:
        assert self.schema
        self.read("SELECT pg_advisory_xact_lock(hashtext($1))::text", f"{MARK} {self.schema}")
        # Even with IF NOT EXISTS, creating it would need a right that the role may lack.
        if not len(self.read("SELECT 1 FROM pg_namespace WHERE nspname = $1::name", self.schema)):
            self.execute(f"CREATE SCHEMA {identifier(self.schema)}")


def _in_zone(field: pa.Field, zone: str) -> pa.Field:
    has_zone = pa.types.is_timestamp(field.type) and field.type.tz
    return field.with_type(pa.timestamp(field.type.unit, zone)) if has_zone else field

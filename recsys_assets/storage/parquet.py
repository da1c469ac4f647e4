"""Reads and writes one Parquet file, with the stamp in its footer."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

# Small enough that one user or layer is found without reading the whole file.
ROWS_PER_GROUP = 1 << 18
Where = Mapping[str, int]


def write(path: Path, table: pa.Table, key: Sequence[str], footer: Mapping[str, str]) -> None:
    # Dictionary encoding costs several times as long as LZ4, for little gain on integers.
    # The long texts are hashed ids, which do not compress.
    pq.write_table(
        table.replace_schema_metadata(footer),
        path,
        compression={f.name: "none" if f.type == pa.string() else "lz4" for f in table.schema},
        use_dictionary=False,
        column_encoding={
            f.name: "DELTA_BINARY_PACKED" for f in table.schema if f.type == pa.int32()
        },
        write_statistics=list(key),
        write_batch_size=1 << 14,
        row_group_size=ROWS_PER_GROUP,
    )


def footer(path: Path) -> dict[str, str]:
    """Empty if the file is missing or damaged."""
    try:
        pairs = pq.read_schema(path).metadata or {}
        return {key.decode(): value.decode() for key, value in pairs.items()}
    except OSError, ValueError:
        return {}


def column_names(path: Path) -> list[str]:
    return pq.read_schema(path).names


def read(path: Path, columns: Sequence[str] | None = None, where: Where | None = None) -> pa.Table:
    """`where` gives values of key columns."""
    wanted = None if columns is None else list(columns)
    if where:
        filters = [(name, "=", value) for name, value in where.items()]
        table = pq.read_table(path, columns=wanted, filters=filters, partitioning=None)
    else:
        with pq.ParquetFile(path) as file:  # quicker to open than a data set
            table = file.read(wanted)
    return table.replace_schema_metadata()


def head(path: Path, rows: int, columns: int) -> pa.Table:
    """The table's top left corner."""
    with pq.ParquetFile(path) as file:
        schema = pa.schema(list(file.schema_arrow)[:columns])
        return pa.Table.from_batches(
            islice(file.iter_batches(rows, columns=schema.names), 1), schema
        )

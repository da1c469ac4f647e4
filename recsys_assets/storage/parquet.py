"""Reads and writes one Parquet file, with the stamp in its footer."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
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
    except (OSError, ValueError):
        return {}


def read(path: Path, columns: Sequence[str] | None, where: Where) -> pa.Table:
    """`where` gives values of key columns."""
    with pq.ParquetFile(path) as file:
        groups = [g for g in range(file.num_row_groups) if _may_match(file, g, where)]
        wanted = None if columns is None else list(dict.fromkeys([*columns, *where]))
        table = file.read_row_groups(groups, wanted).replace_schema_metadata()
    return select(table, columns, where)


def head(path: Path, rows: int, columns: int) -> tuple[list[str], pa.Table]:
    """All column names, and the table's top left corner."""
    with pq.ParquetFile(path) as file:
        names = file.schema_arrow.names
        first = islice(file.iter_batches(rows, columns=names[:columns]), 1)
        schema = pa.schema(list(file.schema_arrow)[:columns])
        return names, pa.Table.from_batches(first, schema)


def select(table: pa.Table, columns: Sequence[str] | None, where: Where) -> pa.Table:
    for name, value in where.items():
        rows = pc.indices_nonzero(pc.equal(table[name].combine_chunks(), value))
        adjacent = len(rows) and rows[-1].as_py() - rows[0].as_py() == len(rows) - 1
        table = table.slice(rows[0].as_py(), len(rows)) if adjacent else table.take(rows)
    return table if columns is None else table.select(list(columns))


def _may_match(file: pq.ParquetFile, group: int, where: Where) -> bool:
    for name, value in where.items():
        bounds = file.metadata.row_group(group).column(file.schema.names.index(name)).statistics
        if bounds is not None and not bounds.min <= value <= bounds.max:
            return False
    return True

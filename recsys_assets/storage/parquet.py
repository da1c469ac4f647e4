"""Reads and writes one Parquet file, with the stamp in its footer."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_assets.storage.lazy import select

# Small enough that one user or layer is found without reading the whole file.
ROWS_PER_GROUP = 1 << 18
Where = Mapping[str, int]


def write(path: Path, table: pa.Table, key: Sequence[str], footer: Mapping[str, str]) -> None:
    # Dictionary encoding costs several times as long, for little gain. LZ4 gains nothing on
    # packed integers, or on long texts, which are hashed ids.
    packed = [field.name for field in table.schema if field.type == pa.int32()]
    plain = [field.name for field in table.schema if field.type in (pa.int32(), pa.string())]
    pq.write_table(
        table.replace_schema_metadata(footer),
        path,
        compression={name: "none" if name in plain else "lz4" for name in table.column_names},
        use_dictionary=False,
        column_encoding=dict.fromkeys(packed, "DELTA_BINARY_PACKED"),
        write_statistics=list(key),
        write_batch_size=1 << 14,
        row_group_size=ROWS_PER_GROUP,
    )


class Footer(NamedTuple):
    notes: dict[str, str]
    columns: list[str]


def footer(path: Path) -> Footer:
    """Empty if the file is missing or damaged."""
    try:
        schema = pq.read_schema(path)
        pairs = (schema.metadata or {}).items()
        return Footer({key.decode(): value.decode() for key, value in pairs}, schema.names)
    except OSError, ValueError:
        return Footer({}, [])


def row_count(path: Path) -> int:
    return pq.read_metadata(path).num_rows


def read(path: Path, columns: Sequence[str] | None = None, where: Where | None = None) -> pa.Table:
    """`where` gives values of key columns."""
    with pq.ParquetFile(path) as file:  # several times as quick to open as a data set
        if not where:
            return file.read(None if columns is None else list(columns)).replace_schema_metadata()
        names = file.schema_arrow.names
        groups = [
            group
            for group in range(file.num_row_groups)
            if _may_hold(file.metadata.row_group(group), {names.index(n): where[n] for n in where})
        ]
        wanted = names if columns is None else list(dict.fromkeys([*columns, *where]))
        rows = file.read_row_groups(groups, wanted).replace_schema_metadata()
    return select(rows, columns, where)


def _may_hold(group: pq.RowGroupMetaData, values: Mapping[int, int]) -> bool:
    ranges = ((group.column(at).statistics, value) for at, value in values.items())
    return all(
        known is None or not known.has_min_max or known.min <= value <= known.max
        for known, value in ranges
    )


def head(path: Path, rows: int, columns: int) -> pa.Table:
    """The table's top left corner."""
    with pq.ParquetFile(path) as file:
        schema = pa.schema(list(file.schema_arrow)[:columns])
        return pa.Table.from_batches(
            islice(file.iter_batches(rows, columns=schema.names), 1), schema
        )

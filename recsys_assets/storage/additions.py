"""The files of a table that a refresh adds to without writing its earlier rows again.

New ids shift the numbers of users and items, so these files hold keys, which stay. The rows of the
last build from scratch lie in NN.kept.parquet, in order, and those added since in NN.parquet.
Without a kept file, the keys are the numbers.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, kernel
from recsys_assets.storage import parquet
from recsys_assets.storage.lazy import select

KEYS = {"user": "user_key", "item": "item_key"}
KEPT_BYTES = "kept bytes"  # in the footer of a file that adds to a kept one
Numbering = Callable[[str], Array]  # for "user" or "item": the numbers, by key


def kept_path(path: Path) -> Path:
    return path.with_suffix(".kept.parquet")


def has_kept(path: Path) -> bool:
    return KEPT_BYTES in parquet.footer(path).notes


def lacks_kept(path: Path, footer: parquet.Footer) -> bool:
    size, kept = footer.notes.get(KEPT_BYTES), kept_path(path)
    return size is not None and not (kept.exists() and kept.stat().st_size == int(size))


def with_keys(rows: pa.Table) -> pa.Table:
    return rows.rename_columns([KEYS.get(name, name) for name in rows.column_names])


def as_stored(path: Path, columns: Sequence[str]) -> pa.Table:
    paths = [kept_path(path), path] if has_kept(path) else [path]
    return pa.concat_tables(parquet.read(each, columns) for each in paths)


def lasting(path: Path, passing: str) -> pa.Table:
    """The file's rows that outlast a refresh: those that the column `passing` does not mark."""
    rows = parquet.read(path)
    return rows.filter(~rows[passing].to_numpy()) if passing else rows


def numbered(rows: pa.Table, numbering: Numbering | None) -> pa.Table:
    """With numbers in place of keys. Without a `numbering`, they are the same."""
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    for name, key in KEYS.items():
        if numbering and key in columns:
            columns[key] = segments.look_up(numbering(name), rows[key].to_numpy())
    names = {key: name for name, key in KEYS.items()}
    schema = pa.schema(field.with_name(names.get(field.name, field.name)) for field in rows.schema)
    return pa.table(list(columns.values()), schema=schema)


def read(
    path: Path,
    footer: parquet.Footer,
    columns: Sequence[str],
    where: parquet.Where,
    numbering: Numbering,
) -> pa.Table:
    """With numbers, and in their order."""
    spelled = {name: key for name, key in KEYS.items() if key in footer.columns}  # none in format 1
    if KEPT_BYTES not in footer.notes:
        names = [spelled.get(name, name) for name in columns]
        values = {spelled.get(name, name): value for name, value in where.items()}
        return numbered(parquet.read(path, names, values), None)

    wanted = list(dict.fromkeys([*columns, *where]))
    names = [KEYS.get(name, name) for name in {*wanted, "user"}]
    kept, added = (numbered(parquet.read(p, names), numbering) for p in (kept_path(path), path))
    added = added.take(segments.order_by(added["user"].to_numpy()))
    places = np.searchsorted(kept["user"].to_numpy(), added["user"].to_numpy(), "right")
    order = _interleaved(places, len(kept))
    return select(pa.concat_tables([kept, added]).select(wanted).take(order), columns, where)


def numbers_by_key(number: Array, key: Array) -> Array:
    by_key = np.empty(key.max(initial=0) + 2, np.int32)
    by_key[key], by_key[-1] = number, -1  # guests stay
    return by_key


@kernel
def _interleaved(places: Array, kept: int) -> Array:
    """The order of the kept rows and the added ones after them, each of which has its place."""
    order, added = np.empty(kept + len(places), np.int32), 0
    for row in range(len(order)):
        if added < len(places) and places[added] + added == row:
            order[row] = kept + added
            added += 1
        else:
            order[row] = row - added
    return order

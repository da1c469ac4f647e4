"""Checks what a step has returned, and stores it. A table that fails a check is never stored."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from recsys_assets.compute.device import to_arrow
from recsys_assets.compute.segments import starts_of
from recsys_assets.compute.workers import Workers
from recsys_assets.errors import CheckError
from recsys_assets.steps.step import Added, PerShard, Step
from recsys_assets.storage.folder_store import FolderStore
from recsys_assets.storage.store import Place, Store, places_of
from recsys_assets.storage.table import Table

SCHEMA_CHECK = "schema_and_key"
WHOLE = Place(None)


def save(
    step: Step,
    result: Any,
    arguments: Mapping[str, Any],
    store: Store,
    places: Sequence[Place] = (WHOLE,),
) -> None:
    """`places` are the weeks to keep, or the one piece that the result is of."""
    tables, values = list(step.writes), list(result) if len(step.writes) > 1 else [result]
    if isinstance(values[0], PerShard):
        tables_of, shares, store.pieces = values.pop(0)
        tables = [table for table in tables if not table.split]
        workers = arguments.get("workers", Workers())
        tasks = zip(places_of(store, "shard"), shares, strict=True)
        list(workers.stream(partial(_save_piece, step, tables_of, store), tasks))
    for table, data in zip(tables, values, strict=True):
        rows = checked(step, table, data, arguments)
        if table.split == "week":
            starts = starts_of(rows["week"].to_numpy(), np.arange(store.settings.weeks))
            for week, (start, end) in enumerate(pairwise(starts)):
                if Place(week) in places:
                    store.write(table, Place(week), rows[start:end])
        else:
            store.write(table, places[0], rows)


def _save_piece(step: Step, tables_of: Callable, store: Store, task: tuple[Place, Any]) -> None:
    place, share = task
    for table, data in zip((t for t in step.writes if t.split), tables_of(share), strict=True):
        if isinstance(data, Added):
            assert isinstance(store, FolderStore), "nothing else has earlier rows"
            rows = checked(step, table, data.rows, {})
            columns = [data.keys.get(name, rows[name]) for name in rows.column_names]
            store.add(table, place, pa.table(columns, schema=rows.schema))
        else:
            store.write(table, place, checked(step, table, data, {}))


def checked(step: Step, table: Table, data: Any, arguments: Mapping[str, Any]) -> pa.Table:
    try:
        rows = table.conform(data if isinstance(data, pa.Table | Mapping) else to_arrow(data))
    except ValueError as error:
        raise CheckError(table.name, SCHEMA_CHECK, str(error)) from error
    for check in step.checks:
        wanted = inspect.signature(check).parameters.keys() & arguments.keys()
        if problem := check(rows, **{name: arguments[name] for name in wanted}):
            raise CheckError(table.name, check.__name__, problem)
    return rows

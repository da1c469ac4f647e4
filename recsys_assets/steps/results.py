"""Checks what a step has returned, and stores it. A table that fails a check is never stored."""

import inspect
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from recsys_assets.compute.device import to_arrow
from recsys_assets.compute.segments import starts_of
from recsys_assets.compute.threads import thread_map
from recsys_assets.errors import CheckError
from recsys_assets.steps.step import PerShard, Step
from recsys_assets.storage.store import Part, Store
from recsys_assets.storage.table import Table

SCHEMA_CHECK = "schema_and_key"


def save(
    step: Step, result: Any, arguments: Mapping[str, Any], store: Store, parts: Sequence[Part]
) -> None:
    """`parts` are the weeks to keep, or the one shard that the result is of."""
    tables, values = list(step.writes), list(result) if len(step.writes) > 1 else [result]
    if isinstance(values[0], PerShard):
        per_shard, sharded = values.pop(0), [table for table in tables if table.split]
        tables = [table for table in tables if not table.split]

        def save_shard(shard: int) -> None:
            for table, data in zip(sharded, per_shard.tables_of(shard), strict=True):
                store.write(table, shard, checked(step, table, data, arguments))

        thread_map(save_shard, range(store.settings.shards))
    for table, data in zip(tables, values, strict=True):
        rows = checked(step, table, data, arguments)
        if table.split == "week":
            starts = starts_of(rows["week"].to_numpy(), np.arange(store.settings.weeks))
            for week, (start, end) in enumerate(pairwise(starts)):
                if week in parts:
                    store.write(table, week, rows[start:end])
        else:
            store.write(table, parts[0], rows)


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

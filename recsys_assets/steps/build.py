"""Calls a step on the tables of a store. Dagster, Dask and runs in memory all come through here."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from recsys_assets.compute.device import Device
from recsys_assets.compute.workers import Workers
from recsys_assets.facts import Facts
from recsys_assets.steps.graph import Graph
from recsys_assets.steps.results import save
from recsys_assets.steps.step import Step
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.store import Part, Store, scan
from recsys_assets.storage.tables import FACTS


def facts_in(store: Store) -> Facts:
    return Facts.from_table(scan(store, FACTS).read())


def why_empty(step: Step, store: Store) -> str | None:
    return "the data has no dates" if step.needs_dates and not facts_in(store).has_dates else None


def build(
    step: Step,
    graph: Graph,
    store: Store,
    parts: Sequence[Part],
    device: Device,
    workers: Workers,
    **resources: Any,
) -> None:
    """Compute and store these of the step's partitions."""
    inputs = {name: scan(store, graph.tables[name]) for name in step.reads()}
    if why_empty(step, store):
        for table in step.writes:
            for part in parts:
                store.write(table, part, table.empty())
    elif step.partitioned_by == "shard":
        workers.map(partial(_build_shard, step, inputs, store, device), parts, device)
    else:
        resources |= {"device": device, "workers": workers}
        arguments = step.parameters.arguments(inputs.__getitem__, store.settings, **resources)
        save(step, step(**arguments), arguments, store, parts)


def _build_shard(
    step: Step, inputs: Mapping[str, LazyTable], store: Store, device: Device, shard: int
) -> None:
    arguments = step.parameters.arguments(
        lambda name: inputs[name].shard(shard), store.settings, device=device
    )
    save(step, step(**arguments), arguments, store, [shard])

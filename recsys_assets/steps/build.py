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
from recsys_assets.storage.store import Part, Place, Store, places_of, scan
from recsys_assets.storage.table import Table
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
    inputs = {name: graph.tables[name] for name in step.reads()}
    places = places_of(store, step.partitioned_by, parts)
    if why_empty(step, store):
        for table in step.writes:
            for place in places:
                store.write(table, place, table.empty())
    elif step.partitioned_by == "shard":
        workers.map(partial(_build_piece, step, inputs, store, device), places, device)
    else:
        resources |= {"device": device, "workers": workers}
        arguments = step.parameters.arguments(
            lambda name: scan(store, inputs[name]), store.settings, **resources
        )
        save(step, step(**arguments), arguments, store, places)


def _build_piece(
    step: Step, inputs: Mapping[str, Table], store: Store, device: Device, place: Place
) -> None:
    number = places_of(store, "shard").index(place)
    arguments = step.parameters.arguments(
        lambda name: scan(store, inputs[name]).shard(number), store.settings, device=device
    )
    save(step, step(**arguments), arguments, store, [place])

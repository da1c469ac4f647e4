"""Runs steps in memory, for backtests, the Python API and tests. It touches no file."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from recsys_assets.compute.device import Device, to_arrow
from recsys_assets.compute.memory import release_memory
from recsys_assets.compute.workers import Workers
from recsys_assets.facts import Facts
from recsys_assets.settings import Settings, parse_settings
from recsys_assets.steps.build import build, facts_in
from recsys_assets.steps.graph import Graph
from recsys_assets.steps.results import checked, save
from recsys_assets.steps.step import Step
from recsys_assets.storage.columns import COLUMNS
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.store import MemoryStore, parts_of, scan


class MemoryRun:
    """Give it the results of the steps that would read raw/, then ask it for any table."""

    def __init__(self, graph: Graph, settings: Settings, device: Device) -> None:
        self.graph, self.store, self.device = graph, MemoryStore(settings), device

    def put(self, step: Step, result: Any) -> None:
        save(step, result, {}, self.store)

    @property
    def facts(self) -> Facts:
        return facts_in(self.store)

    def table(self, name: str) -> LazyTable:
        """Built when first asked for, after all that it depends on."""
        if name not in self.store.tables:
            step = self.graph.step_of[name]
            for needed in step.reads(self.facts.has_dates):
                self.table(needed)
            parts = parts_of(step.partitioned_by, self.store.settings)
            build(step, self.graph, self.store, parts, self.device, Workers(), scratch=None)
        return scan(self.store, self.graph.tables[name])

    def keep_only(self, names: Sequence[str]) -> None:
        """Builds these, and frees all others. Nothing more can be built afterwards."""
        for name in names:
            self.table(name)
        self.store.tables = {name: self.store.tables[name] for name in names}
        release_memory()


def call_on_frames(step: Step, **given: Any) -> pd.DataFrame | tuple[pd.DataFrame, ...]:
    """Call one step, with its checks, on data frames and any settings, each by its name."""
    if "folder" in step.parameters.resources:
        raise TypeError(f"{step.name} reads or writes files, so it has to be materialized.")
    if missing := [name for name in step.reads(dated=True) if name not in given]:
        hint = " Give `facts` as a recsys_assets.facts.Facts." * ("facts" in missing)
        raise TypeError(f"{step.name} also needs {missing}.{hint}")
    tables = {name: LazyTable.of(_typed(given.pop(name, {}))) for name in step.reads()}
    for name, wanted in step.parameters.all_tables:
        if absent := set(wanted.columns) - set(tables[name].read().column_names):
            raise TypeError(f"{step.name} also needs the columns {sorted(absent)} in {name}.")
    arguments = step.parameters.arguments(
        tables.__getitem__, parse_settings(given), device=Device(), workers=Workers(), scratch=None
    )
    result = step(**arguments)
    values = zip(step.writes, result if len(step.writes) > 1 else [result], strict=True)
    frames = tuple(checked(step, table, data, arguments).to_pandas() for table, data in values)
    return frames if len(frames) > 1 else frames[0]


def _typed(rows: Any) -> pa.Table:
    """Each known column gets the type that it would have been stored with."""
    table = rows.to_table() if isinstance(rows, Facts) else to_arrow(pd.DataFrame(rows))
    fields = [f.with_type(COLUMNS[f.name].type) if f.name in COLUMNS else f for f in table.schema]
    return table.cast(pa.schema(fields))

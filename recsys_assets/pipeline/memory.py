"""Runs stages in memory, for backtests and the Python API. It never touches the live assets."""

import pyarrow as pa

from recsys_assets.compute.device import Device
from recsys_assets.demand import stages as demand
from recsys_assets.ingest import stages as ingest
from recsys_assets.pipeline.context import Context, LocalWorkers
from recsys_assets.pipeline.stage import stage, stages_in
from recsys_assets.recommend import stages as recommend
from recsys_assets.reorder import stages as reorder
from recsys_assets.settings import Settings
from recsys_assets.storage.store import MemoryStore, parts_of
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import UNAVAILABLE
from recsys_assets.trending import stages as trending

STAGE_OF = {
    table: each
    for each in stages_in(ingest, trending, recommend, reorder, demand)
    for table in each.writes
}


class MemoryRun:
    """Write the ingest tables through `ctx`, then ask for any table of a goal."""

    def __init__(self, settings: Settings, device: Device) -> None:
        self.store = MemoryStore(settings)
        declare = stage(reads=list(STAGE_OF), settings=list(Settings.model_fields))
        self.ctx = Context(self.store, declare(lambda ctx: None), device, LocalWorkers())
        self.ctx.write(UNAVAILABLE, UNAVAILABLE.empty())

    def get(self, table: Table) -> pa.Table:
        self.build(table)
        return self.ctx.read(table)

    def build(self, table: Table) -> None:
        if (table, 0 if table.split else None) in self.store.tables:
            return
        maker = STAGE_OF[table]
        for needed in maker.inputs(self.ctx.facts.has_dates):
            self.build(needed)
        ctx = Context(self.store, maker, self.ctx.device, self.ctx.workers)
        ctx.build(parts_of(maker.partitioned_by, self.store.settings))

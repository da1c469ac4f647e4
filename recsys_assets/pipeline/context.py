"""What a running stage sees: only the tables and settings that it declared, so stamps are true."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.device import Device, Frame, to_arrow
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import starts_of
from recsys_assets.errors import CheckError
from recsys_assets.facts import Facts
from recsys_assets.pipeline.stage import Stage
from recsys_assets.settings import Settings
from recsys_assets.storage.store import FolderStore, Part, Store, parts_of
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import FACTS

SCHEMA_CHECK = "schema_and_key"
ShardTask = Callable[["Context"], Any]  # returns nothing, or one Arrow table


class Workers(Protocol):
    def map(self, task: ShardTask, shards: Sequence[Context]) -> list[Any]: ...


class LocalWorkers:
    def map(self, task: ShardTask, shards: Sequence[Context]) -> list[Any]:
        return shards[0].device.map(task, shards)


@dataclass
class Context:
    store: Store
    stage: Stage
    device: Device
    workers: Workers
    shard: int | None = None

    @cached_property
    def settings(self) -> Settings:
        return self.store.settings.only(self.stage.settings)

    @cached_property
    def facts(self) -> Facts:
        return Facts.model_validate_json(self.store.read(FACTS, None, None, {})["json"][0].as_py())

    @property
    def folder_store(self) -> FolderStore:
        """For the stages at the edges, which read raw/ or write exports/."""
        assert isinstance(self.store, FolderStore), f"{self.stage.name} needs a data folder"
        return self.store

    def shards(self) -> list[Context]:
        return [replace(self, shard=shard) for shard in range(self.store.settings.shards)]

    def map(self, task: ShardTask) -> list[Any]:
        """Run a module-level function for each shard, on threads or on the cluster."""
        return self.workers.map(task, self.shards())

    def read(self, table: Table, columns: Sequence[str] | None = None, **where: int) -> pa.Table:
        """This shard's rows of a table split by shard; all rows of any other."""
        assert table in self.stage.reads, f"{self.stage.name} does not declare {table.name}"
        parts = [self.store.read(table, part, columns, where) for part in self._parts(table)]
        return pa.concat_tables(parts)

    def arrays(self, table: Table, columns: Sequence[str] | None = None, **where: int) -> Columns:
        return arrays(self.read(table, columns, **where))

    def frame(self, table: Table, columns: Sequence[str] | None = None) -> Frame:
        return self.device.to_frame(self.read(table, columns))

    def write(self, table: Table, data: pa.Table | Mapping[str, Any] | Frame) -> None:
        """Check the data, then store it. A table that fails a check is never stored."""
        try:
            rows = table.conform(data if isinstance(data, pa.Table | Mapping) else to_arrow(data))
        except ValueError as error:
            raise CheckError(table.name, SCHEMA_CHECK, str(error)) from error
        for check in self.stage.checks:
            if problem := check(rows, self):
                raise CheckError(table.name, check.__name__, problem)
        if table.split == "week":
            starts = starts_of(rows["week"].to_numpy(), np.arange(self.store.settings.weeks))
            for week, (start, end) in enumerate(pairwise(starts)):
                self.store.write(table, week, rows[start:end])
        else:
            self.store.write(table, self.shard if table.split else None, rows)

    def skip_reason(self) -> str | None:
        if self.stage.needs_dates and not self.facts.has_dates:
            return "the data has no dates"
        return None

    def build(self, parts: Sequence[Part]) -> None:
        """Run the stage for these of its partitions."""
        if self.skip_reason():
            for table in self.stage.writes:
                for part in parts:
                    self.store.write(table, part, table.empty())
        elif self.stage.partitioned_by == "shard":
            self.workers.map(run_stage, [replace(self, shard=part) for part in parts])
        else:
            run_stage(self)

    def _parts(self, table: Table) -> Sequence[Part]:
        if table.split == "shard" and self.shard is not None:
            return [self.shard]
        return parts_of(table.split, self.store.settings)


def run_stage(ctx: Context) -> None:
    ctx.stage.function(ctx)

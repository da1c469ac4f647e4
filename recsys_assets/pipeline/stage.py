"""A stage: a plain function, with the tables and settings that it reads and writes."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import getdoc
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from recsys_assets.settings import Settings
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.table import Split, Table

if TYPE_CHECKING:
    from recsys_assets.pipeline.context import Context

Function = Callable[["Context"], None]
# Says what is wrong with a table that is about to be stored, if anything is.
Check = Callable[[pa.Table, "Context"], str | None]
Fingerprint = Callable[[Folder, Settings], str]
UNDATED = "undated:"  # starts the fingerprint of raw files without dates


@dataclass(frozen=True, eq=False)
class Stage:
    function: Function
    writes: tuple[Table, ...]
    reads: tuple[Table, ...]
    undated_reads: tuple[Table, ...]  # those of `reads` that matter only when there are no dates
    settings: tuple[str, ...]
    checks: tuple[Check, ...]
    needs_dates: bool
    source: Fingerprint | None  # for a stage that reads raw/: what it would find there now

    @property
    def name(self) -> str:
        return self.function.__name__

    def __reduce__(self) -> tuple[Any, ...]:
        """Travels to a Dask worker as its name."""
        return pkgutil.resolve_name, (f"{self.function.__module__}:{self.name}",)

    @property
    def description(self) -> str:
        return getdoc(self.function) or ""

    def inputs(self, dated: bool) -> list[Table]:
        return [table for table in self.reads if not (dated and table in self.undated_reads)]

    @property
    def partitioned_by(self) -> Split | None:
        """Ingest stores its tables by shard, but has to build them all at once."""
        return None if self.source else self.writes[0].split


def stage(
    *writes: Table,
    reads: Sequence[Table] = (),
    undated_reads: Sequence[Table] = (),
    settings: Sequence[str] = (),
    checks: Sequence[Check] = (),
    needs_dates: bool = False,
    source: Fingerprint | None = None,
) -> Callable[[Function], Stage]:
    """Declare a stage. One that writes tables split by shard is called once for each shard."""
    return lambda function: Stage(
        function,
        writes,
        (*reads, *undated_reads),
        tuple(undated_reads),
        tuple(settings),
        tuple(checks),
        needs_dates,
        source,
    )


def stages_in(*modules: ModuleType) -> list[Stage]:
    return [each for m in modules for each in vars(m).values() if isinstance(each, Stage)]

"""A step: a plain function from tables to tables, and what it writes."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import getdoc
from types import ModuleType
from typing import Any, NamedTuple

from recsys_assets.compute.code import code_version
from recsys_assets.steps.parameters import Parameters
from recsys_assets.storage.table import Split, Table

# Given a table that is about to be stored, and any of the step's arguments by name, it says what
# is wrong, if anything is.
Check = Callable[..., str | None]


class PerShard(NamedTuple):
    """Returned in place of sharded tables by a step that sees all users at once. From each of the
    shares, any worker makes one piece of each table, so that they are never all in memory."""

    tables_of: Callable[[Any], tuple[Any, ...]]
    shares: Iterable[Any]
    pieces: int  # of each shard


class Added(NamedTuple):
    """In place of a piece: rows to add to the stored ones, with their users' and items' keys."""

    rows: Any
    keys: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    description: str
    function: Callable[..., Any]
    parameters: Parameters
    writes: tuple[Table, ...]
    modules: tuple[str, ...]  # its code is these, and all that they import
    checks: tuple[Check, ...] = ()
    needs_dates: bool = False
    # For a step that reads raw/: given the folder, the settings and the facts, what is there now.
    fingerprint: Callable[..., str] | None = None
    variant: str = ""  # of a step that a factory makes: whatever else decides its result

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        """Travels to a Dask worker as its name."""
        return pkgutil.resolve_name, (f"{self.function.__module__}:{self.name}",)

    def reads(self, dated: bool = False) -> list[str]:
        tables = self.parameters.all_tables
        return list({name: 0 for name, wanted in tables if not (dated and wanted.undated_only)})

    @property
    def code_version(self) -> str:
        return code_version(*self.modules, f"{__package__}.build")  # which calls it, and stores

    @property
    def partitioned_by(self) -> Split | None:
        """Ingest stores its tables by shard, but has to build them all at once."""
        return None if self.fingerprint else self.writes[0].split


def step(
    *writes: Table,
    checks: Sequence[Check] = (),
    needs_dates: bool = False,
    fingerprint: Callable[..., str] | None = None,
) -> Callable[[Callable[..., Any]], Step]:
    """Declare a step, which returns these tables. If they are split by shard, it is called once
    for each shard. If it needs dates and the data has none, its tables are stored empty."""
    return lambda function: Step(
        function.__name__,
        getdoc(function) or "",
        function,
        Parameters.of(function),
        writes,
        (function.__module__,),
        tuple(checks),
        needs_dates,
        fingerprint,
    )


def steps_in(*modules: ModuleType) -> list[Step]:
    return [each for m in modules for each in vars(m).values() if isinstance(each, Step)]

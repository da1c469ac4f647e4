"""What a function's parameters ask for.

A parameter before the `*` is the table of that name, in the form that its annotation gives: an
Arrow table, `Columns`, a `Frame`, a `LazyTable`, or a class with `from_table`. One after the `*`
is the setting or the resource of that name, or else a group of settings. With `MadeBy`, a parameter
is the result of another function, whose own parameters follow the same rules.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self, get_args, get_origin

import pyarrow as pa

from recsys_assets.compute.device import Device, Frame
from recsys_assets.compute.kernel import Columns
from recsys_assets.settings import Settings
from recsys_assets.storage.lazy import LazyTable

RESOURCES = ("device", "workers", "scratch", "folder")
WITHOUT_DATES = "without dates"  # in `Annotated`: the table matters only to data with no dates


class Only:
    """In `Annotated`: the columns of a table, or the fields of `Settings`, that are used."""

    def __init__(self, *names: str) -> None:
        self.names = names


class MadeBy:
    """In `Annotated`: the function that makes the argument, from tables and settings."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.parameters = function, Parameters.of(function)


@dataclass(frozen=True)
class Input:
    form: Any = LazyTable
    columns: tuple[str, ...] = ()
    undated_only: bool = False

    def load(self, table: LazyTable, device: Device) -> Any:
        if self.form is LazyTable:
            return table
        if self.form == Columns:
            return table.arrays(*self.columns)
        rows = table.read(*self.columns)
        if self.form is Frame:
            return device.to_frame(rows)
        return rows if self.form is pa.Table else self.form.from_table(rows)


@dataclass(frozen=True)
class Parameters:
    tables: Mapping[str, Input]
    settings: tuple[str, ...]
    groups: Mapping[str, tuple[str, ...]]  # each takes `Settings` with only these fields
    resources: tuple[str, ...]
    made: Mapping[str, MadeBy] = field(default_factory=dict)

    @classmethod
    def of(cls, function: Callable[..., Any]) -> Self:
        tables, settings, groups, resources, made = {}, [], {}, [], {}
        for name, parameter in inspect.signature(function).parameters.items():
            hint = parameter.annotation
            form, *marks = get_args(hint) if get_origin(hint) is Annotated else [hint]
            only = next((mark.names for mark in marks if isinstance(mark, Only)), ())
            if makers := [mark for mark in marks if isinstance(mark, MadeBy)]:
                made[name] = makers[0]
            elif parameter.kind is not parameter.KEYWORD_ONLY:
                tables[name] = Input(form, only, WITHOUT_DATES in marks)
            elif name in RESOURCES:
                resources.append(name)
            elif form is Settings:
                groups[name] = only
            elif name in Settings.model_fields:
                settings.append(name)
            else:
                raise TypeError(f"{function.__name__}: '{name}' is no setting and no resource.")
        return cls(tables, tuple(settings), groups, tuple(resources), made)

    @property
    def all_tables(self) -> list[tuple[str, Input]]:
        inner = (each for maker in self.made.values() for each in maker.parameters.all_tables)
        return [*self.tables.items(), *inner]

    @property
    def all_settings(self) -> set[str]:
        inner = (maker.parameters.all_settings for maker in self.made.values())
        return set(self.settings).union(*self.groups.values(), *inner)

    @property
    def uses_device(self) -> bool:
        return "device" in self.resources or any(t.form is Frame for t in self.tables.values())

    def arguments(
        self, table: Callable[[str], LazyTable], settings: Settings, **resources: Any
    ) -> dict[str, Any]:
        device = resources.get("device", Device())
        return {
            **{name: wanted.load(table(name), device) for name, wanted in self.tables.items()},
            **{name: getattr(settings, name) for name in self.settings},
            **{name: settings.only(fields) for name, fields in self.groups.items()},
            **{name: resources[name] for name in self.resources},
            **{name: call(maker.function, table, settings) for name, maker in self.made.items()},
        }


def call(
    function: Callable[..., Any], table: Callable[[str], LazyTable], settings: Settings
) -> Any:
    """Call a function that only looks at tables, such as one that shapes or plots them."""
    return function(**Parameters.of(function).arguments(table, settings))

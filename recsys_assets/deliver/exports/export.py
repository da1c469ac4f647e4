"""A goal's export: its files, and the step that writes them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from inspect import getdoc
from itertools import chain
from typing import Annotated, Any, Self

import pandas as pd
import pyarrow as pa

from recsys_assets.compute.threads import thread_stream
from recsys_assets.compute.workers import Workers
from recsys_assets.deliver.exports.files import csv_bytes, write_csv
from recsys_assets.deliver.exports.manifest import Entry, export_table, record_export
from recsys_assets.deliver.readable import readable
from recsys_assets.facts import Facts
from recsys_assets.settings import Settings
from recsys_assets.steps.parameters import Input, Only, Parameters, call
from recsys_assets.steps.step import Step
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.lazy import LazyTable

Tables = Callable[[str], LazyTable]
ID_TABLES = ("users", "items", "facts")
Model = Annotated[pa.Table, Only("method", "note")]


def method_of(model: Model) -> tuple[str, str]:
    return model["method"][0].as_py(), model["note"][0].as_py()


@dataclass(frozen=True)
class Export:
    step: Step
    files: Mapping[str, str]  # what each one holds
    frame: Callable[[Tables, Settings], pd.DataFrame]  # the main result, for the Python API
    parts: Callable[[Tables, Settings], Mapping[str, Iterator[pa.Table]]]  # for the sink
    frame_reads: Sequence[str] = ()  # if known, so that the other tables can be freed first

    def with_frame(self, file: Csv) -> Self:
        return replace(self, frame=file.frame, frame_reads=file.reads)


@dataclass(frozen=True)
class Csv:
    """`shape` takes tables and settings as a step does, and returns the file's rows, or None for
    no file. Its docstring goes into docs/goals.md. Users and items get their real ids afterwards.
    `method` is a few words for the manifest, or such a function that returns them and a note.

    With `for_each`, there is a file for each entry of that setting. The entry's name stands in for
    NAME, and is the first argument of `shape`."""

    name: str
    shape: Callable[..., Any]
    method: str | Callable[..., tuple[str, str]]
    for_each: str = ""

    @property
    def functions(self) -> list[Callable[..., Any]]:
        return [self.shape, self.method] if callable(self.method) else [self.shape]

    @property
    def parameters(self) -> list[Parameters]:
        shape = self._named("").shape if self.for_each else self.shape
        return list(map(Parameters.of, [shape, *self.functions[1:]]))

    @property
    def reads(self) -> list[str]:
        asked = (name for each in self.parameters for name, _ in each.all_tables)
        return list(dict.fromkeys([*asked, *ID_TABLES]))

    def expanded(self, settings: Settings) -> Iterable[Csv]:
        return map(self._named, getattr(settings, self.for_each)) if self.for_each else [self]

    def _named(self, name: str) -> Csv:
        return Csv(self.name.replace("NAME", name), partial(self.shape, name), self.method)

    def rows(self, table: Tables, settings: Settings) -> pa.Table | None:
        if (rows := call(self.shape, table, settings)) is None:
            return None
        users, items, facts = map(table, ID_TABLES)
        return readable(pa.table(rows), users, items, Facts.from_table(facts.read()))

    def shards(self, table: Tables) -> list[Tables]:
        """For a shard at a time, if the shape reads any."""
        count = max(len(table(name).shards()) for name, _ in Parameters.of(self.shape).all_tables)
        return (
            [partial(_shard_of, table, number) for number in range(count)] if count > 1 else [table]
        )

    def frame(self, table: Tables, settings: Settings) -> pd.DataFrame:
        rows = self.rows(table, settings)
        result = pd.DataFrame() if rows is None else rows.to_pandas()
        result.attrs["method"], result.attrs["note"] = self.method_and_note(table, settings)
        return result

    def method_and_note(self, table: Tables, settings: Settings) -> tuple[str, str]:
        return call(self.method, table, settings) if callable(self.method) else (self.method, "")


def _shard_of(table: Tables, number: int, name: str) -> LazyTable:
    return table(name).shard(number)


def csv_export(
    name: str,
    *files: Csv,
    needs_dates: bool = False,
) -> Export:
    """The asset `name`, which writes these files. It reads whatever their functions ask for."""

    def write(
        *, settings: Settings, folder: Folder, workers: Workers, **tables: LazyTable
    ) -> pa.Table:
        entries = {}
        for file in chain.from_iterable(each.expanded(settings) for each in files):
            if (rows := _write(file, tables, settings, folder, workers)) is not None:
                entries[file.name] = Entry(
                    rows, *file.method_and_note(tables.__getitem__, settings)
                )
        return record_export(folder, name, entries, Facts.from_table(tables["facts"].read()))

    def parts(table: Tables, settings: Settings) -> dict[str, Iterator[pa.Table]]:
        return {
            file.name: thread_stream(partial(file.rows, settings=settings), file.shards(table))
            for each in files
            for file in each.expanded(settings)
        }

    functions = [function for file in files for function in file.functions]
    asked = [each for file in files for each in file.parameters]
    tables = {table: Input() for file in files for table in file.reads}
    settings = tuple({setting for each in asked for setting in each.all_settings})
    step = Step(
        name,
        f"Writes {', '.join(file.name for file in files)} to exports/.",
        write,
        Parameters(tables, (), {"settings": settings}, ("folder", "workers")),
        (export_table(name),),
        (__name__, *(function.__module__ for function in functions)),
        needs_dates=needs_dates,
        variant=repr(
            [
                (file.name, file.shape.__name__, getattr(file.method, "__name__", file.method))
                for file in files
            ]
        ),
    )
    described = {file.name: getdoc(file.shape) or "" for file in files}
    return Export(step, described, files[0].frame, parts, files[0].reads)


def _write(
    file: Csv, tables: Mapping[str, LazyTable], settings: Settings, folder: Folder, workers: Workers
) -> int | None:
    """Returns the rows written."""
    path, counts = folder.exports / file.name, []
    shards = enumerate(file.shards(tables.__getitem__))
    parts = workers.stream(partial(_encode, file, settings), shards)
    if (first := next(parts)) is None:
        path.unlink(missing_ok=True)  # or an old one would linger
        return None

    def texts() -> Iterator[pa.Buffer]:
        for rows, text in chain([first], parts):
            counts.append(rows)
            yield text

    write_csv(folder, path, texts())
    return sum(counts)


def _encode(
    file: Csv, settings: Settings, shard: tuple[int, Tables]
) -> tuple[int, pa.Buffer] | None:
    number, tables = shard
    rows = file.rows(tables, settings)
    return None if rows is None else (len(rows), csv_bytes(rows, header=number == 0))

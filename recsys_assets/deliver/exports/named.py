"""The files of the goal `lists`."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.deliver.exports.discover import method
from recsys_assets.deliver.exports.export import Csv, csv_export
from recsys_assets.deliver.exports.lists import Long, Wide
from recsys_assets.settings import NamedList
from recsys_assets.storage.lazy import LazyTable


def one_list(name: str, named_lists: LazyTable, shape: Long) -> pa.Table:
    """Like `recommendations.csv`, for each [named list](results.md#named-lists)"""
    return shape.of(_only(name, named_lists))


def one_wide_list(
    name: str, named_lists: LazyTable, shape: Wide, *, lists: dict[str, NamedList]
) -> dict[str, Any] | None:
    """One row per user; only with `wide_columns`"""
    return shape.of(_only(name, named_lists), lists[name].new + lists[name].again)


def all_lists(named_lists: LazyTable) -> pa.Table:
    return named_lists.read("list", "user", "rank", "item", "score", "reason").sort_by("list")


def _only(name: str, named_lists: LazyTable) -> LazyTable:
    rows = named_lists.read()
    return LazyTable.of(rows.filter(pc.equal(rows["list"], name)).drop_columns("list"))


EXPORT = csv_export(
    "named_lists_export",
    Csv("lists/NAME.csv", one_list, method, for_each="lists"),
    Csv("lists/NAME_wide.csv", one_wide_list, method, for_each="lists"),
    needs_dates=True,
).with_frame(Csv("", all_lists, method))

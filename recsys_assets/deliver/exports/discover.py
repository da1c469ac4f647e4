"""The files of the goal `discover`."""

from typing import Any

import pyarrow as pa

from recsys_assets.deliver.exports.export import Csv, Model, csv_export, method_of
from recsys_assets.deliver.exports.lists import Long, Wide
from recsys_assets.storage.lazy import LazyTable


def lists(discoveries: LazyTable, shape: Long) -> pa.Table:
    """Like `recommendations.csv`, of items that the user has never bought"""
    return shape.of(discoveries)


def wide_lists(discoveries: LazyTable, shape: Wide, *, top_k: int) -> dict[str, Any] | None:
    """One row per user; only with `wide_columns`"""
    return shape.of(discoveries, top_k)


def method(discovery_ranker: Model) -> tuple[str, str]:
    return method_of(discovery_ranker)


EXPORT = csv_export(
    "discoveries_export",
    Csv("discoveries.csv", lists, method),
    Csv("discoveries_wide.csv", wide_lists, method),
    needs_dates=True,
)

"""The files of the goal `recommend`."""

from typing import Any

import numpy as np
import pyarrow as pa

from recsys_assets.compute.kernel import Columns
from recsys_assets.deliver.exports.export import Csv, Model, csv_export, method_of
from recsys_assets.deliver.exports.lists import Long, Wide
from recsys_assets.methods.lists.rules import RuleItems, Rules, RuleSettings
from recsys_assets.methods.ranking.signals import best_sellers
from recsys_assets.storage.lazy import LazyTable


def lists(recommendations: LazyTable, shape: Long) -> pa.Table:
    """`user_id,rank,item_id,item_name,score,reason`"""
    return shape.of(recommendations)


def wide_lists(recommendations: LazyTable, shape: Wide, *, top_k: int) -> dict[str, Any] | None:
    """One row per user; only with `wide_columns`"""
    return shape.of(recommendations, top_k)


def related(related_items: LazyTable) -> pa.Table:
    """`item_id,item_name,rank,related_item_id,related_item_name,score`: bought together"""
    rows = related_items.read("item", "rank", "other_item", "score")
    return rows.rename_columns({"other_item": "related_item"})


def default_list(
    item_signals: Columns, items: RuleItems, unavailable: Columns, *, rule_settings: RuleSettings
) -> Columns:
    """`rank,item_id,item_name`: for unknown visitors"""
    item = Rules.of(items, unavailable, rule_settings).default_list(best_sellers(item_signals))
    return {"rank": np.arange(len(item)) + 1, "item": item}


def method(ranker: Model) -> tuple[str, str]:
    return method_of(ranker)


def related_method(related_model: Model) -> tuple[str, str]:
    return method_of(related_model)


RELATED = Csv("related_items.csv", related, related_method)
EXPORT = csv_export(
    "recommendations_export",
    Csv("recommendations.csv", lists, method),
    RELATED,
    Csv("default_list.csv", default_list, "best sellers"),
    Csv("recommendations_wide.csv", wide_lists, method),
    needs_dates=True,
)

"""The files of the goal `recommend`."""

from typing import Annotated, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import take_or_null
from recsys_assets.compute.kernel import Columns
from recsys_assets.deliver.exports import kaggle
from recsys_assets.deliver.exports.export import Csv, csv_export
from recsys_assets.facts import Facts
from recsys_assets.methods.lists.rules import RuleItems, Rules, RuleSettings
from recsys_assets.methods.recommend.signals import best_sellers
from recsys_assets.steps.parameters import Only
from recsys_assets.storage.lazy import LazyTable


def lists(recommendations: LazyTable, users: LazyTable, items: LazyTable, facts: Facts) -> pa.Table:
    """`user_id,rank,item_id,item_name,score,reason`"""
    if facts.list_shape == "kaggle":
        return kaggle.lists(recommendations, users, items)
    return recommendations.read()


def related_items(
    co_purchases: pa.Table, items: RuleItems, unavailable: Columns, *, rule_settings: RuleSettings
) -> Columns:
    """`item_id,item_name,rank,related_item_id,related_item_name,score`: bought together"""
    rules = Rules.of(items, unavailable, rule_settings)
    pairs = co_purchases.filter(pc.field("together") > 0)
    item, other, score = (pairs[name].to_numpy() for name in ("item", "other_item", "together"))
    shown = rules.listable[item] & rules.listable[other]
    scored = {"user": item[shown], "item": other[shown], "score": score[shown]}
    best = rules.lists(np.unique(scored["user"]), scored)
    return {
        "item": best["user"],
        "rank": best["rank"],
        "related_item": best["item"],
        "score": best["score"],
    }


def default_list(
    item_signals: Columns, items: RuleItems, unavailable: Columns, *, rule_settings: RuleSettings
) -> Columns:
    """`rank,item_id,item_name`: for unknown visitors"""
    item = Rules.of(items, unavailable, rule_settings).default_list(best_sellers(item_signals))
    return {"rank": np.arange(len(item)) + 1, "item": item}


def wide_lists(
    recommendations: LazyTable,
    users: LazyTable,
    items: LazyTable,
    item_details: LazyTable,
    *,
    wide_columns: tuple[str, ...],
    top_k: int,
) -> dict[str, Any] | None:
    """One row per user; only with `wide_columns`"""
    if not wide_columns:
        return None
    rows, user, details = (
        recommendations.arrays(),
        users.arrays("user")["user"],
        item_details.read(),
    )
    by_item = {"item_id": items.read("item_id")["item_id"]}
    by_item |= {name: details.filter(pc.field("column") == name)["value"] for name in wide_columns}
    slots = np.full((top_k, len(user)), -1)
    slots[rows["rank"] - 1, np.searchsorted(user, rows["user"])] = rows["item"]
    return {"user": user} | {
        f"{name}_{rank}": take_or_null(values, item)
        for rank, item in enumerate(slots, 1)
        for name, values in by_item.items()
    }


def method(ranker: Annotated[pa.Table, Only("method", "note")]) -> tuple[str, str]:
    return ranker["method"][0].as_py(), ranker["note"][0].as_py()


EXPORT = csv_export(
    "recommendations_export",
    Csv("recommendations.csv", lists, method),
    Csv("related_items.csv", related_items, "shared orders"),
    Csv("default_list.csv", default_list, "best sellers"),
    Csv("recommendations_wide.csv", wide_lists, method),
    needs_dates=True,
)

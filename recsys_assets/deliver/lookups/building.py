"""Gathers the goals' results by user and by item, for the snapshot."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.threads import thread_stream
from recsys_assets.deliver.exports import customers, demand, recommend, stock
from recsys_assets.deliver.exports.export import Tables
from recsys_assets.deliver.lookups import snapshot
from recsys_assets.facts import Facts
from recsys_assets.methods.lists.reasons import Reason
from recsys_assets.methods.related.variety import Variety
from recsys_assets.settings import Settings
from recsys_assets.steps.parameters import call
from recsys_assets.storage.folder import Folder

SALES_WEEKS = 13
LIST_COLUMNS = ("item", "score", "reason")


def refresh_snapshot(
    folder: Folder, stamps: Mapping[str, str], table: Tables, settings: Settings
) -> None:
    """`stamps` has the goals that are current. A run without any list leaves the last lists up."""
    old, has_lists = snapshot.read(folder.served), bool(stamps.keys() & {"recommend", "trending"})
    if old and (old.about["stamps"] == stamps or (old.about["default_list"] and not has_lists)):
        return
    facts = Facts.from_table(table("facts").read())
    goals = set(stamps) if facts.has_dates else stamps.keys() & {"reorder", "demand"}
    default = []
    if "recommend" in goals:
        default = call(recommend.default_list, table, settings)["item"].tolist()
    elif "trending" in goals:
        default = table("trending_items").read("item")["item"].to_pylist()
    about = {
        "stamps": stamps,
        "last_day": facts.last_date and facts.last_date.isoformat(),
        "default_list": default,
        "default_reason": Reason.BEST_SELLER if "recommend" in goals else Reason.TRENDING,
        **{
            name: getattr(settings, name)
            for name in ("chance_days", "value_days", "top_k", "max_per_category")
        },
    }
    shards = range(len(table("users").shards()))
    users = thread_stream(partial(_users, table, goals), shards)
    snapshot.write(folder, about, _items(table, goals, facts, settings), users)


def _users(table: Tables, goals: set[str], shard: int) -> pa.Table:
    users = table("users").shard(shard).read("user", "user_id")
    user, ids = users["user"].to_numpy(), users["user_id"]
    columns = {"user_id": ids, "key": snapshot.keys_of(ids)}
    sources = (
        ("trending", "recommendations", "trending_lists", LIST_COLUMNS),
        ("recommend", "recommendations", "recommendations", LIST_COLUMNS),  # it takes their place
        ("discover", "discoveries", "discoveries", LIST_COLUMNS),
        ("reorder", "basket", "baskets", ("item", "probability")),
    )
    chosen = {column: (name, values) for goal, column, name, values in sources if goal in goals}
    for column, (name, values) in chosen.items():
        columns[column] = _nested(table(name).shard(shard).read("user", *values), "user", user)
    if "customers" in goals:
        outlooks = pa.table(customers.outlooks(table("customers").shard(shard).read()))
        columns["outlook"] = _nested(outlooks, "user", user)
    return pa.table(columns)


def _items(table: Tables, goals: set[str], facts: Facts, settings: Settings) -> pa.Table:
    items, item = (
        table("items").read("item_id", "item_name", "category", "purchases"),
        np.arange(facts.items),
    )
    columns = dict(zip(items.column_names, items.columns, strict=True))
    columns["available"] = ~np.isin(item, table("unavailable").arrays()["item"])
    if goals & {"trending", "recommend", "discover"}:
        sales = table("weekly_sales").read("item", "week", "week_ending", "purchases")
        sales = sales.filter(sales["week"].to_numpy() < SALES_WEEKS).drop_columns("week")
        columns["sales"] = _nested(sales.sort_by("item"), "item", item)
    if "recommend" in goals:
        variety = call(Variety.of, table, settings)
        columns |= {name: getattr(variety, name) for name in ("product", "name", "is_best_seller")}
        for column, name in (("related", "related_items"), ("pairs", "related_scores")):
            columns[column] = _nested(table(name).read("item", "other_item", "score"), "item", item)
    if "demand" in goals:
        columns["demand"] = _nested(
            call(demand.forecast, table, settings).sort_by("item"), "item", item
        )
    if "stock" in goals and (orders := call(stock.purchase_order, table, settings)):
        number = pc.index_in(orders["item_id"], items["item_id"].combine_chunks())
        orders = orders.drop_columns(["item_id", "item_name"]).append_column("item", number)
        columns["order"] = _nested(orders.filter(number.is_valid()).sort_by("item"), "item", item)
    return pa.table(columns)


def _nested(rows: pa.Table, key: str, owners: Array) -> pa.LargeListArray:
    """Each owner's rows as one cell."""
    starts = segments.starts_of(rows[key].to_numpy(), owners)
    rest = rows.drop_columns(key)
    cells = pa.StructArray.from_arrays(
        [c.combine_chunks() for c in rest.columns], rest.column_names
    )
    return pa.LargeListArray.from_arrays(starts, cells)

"""The shape of each result. The Python API returns these tables, and the exports write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import take_or_null
from recsys_assets.compute.kernel import Array
from recsys_assets.exports.readable import readable, user_ids
from recsys_assets.facts import to_date
from recsys_assets.lists.rules import Rules
from recsys_assets.pipeline.context import Context
from recsys_assets.recommend.signals import best_sellers
from recsys_assets.reorder.schedule import visit_rhythm
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import (
    BASKETS,
    CO_PURCHASES,
    DEMAND,
    ITEM_DETAILS,
    ITEM_SIGNALS,
    ITEMS,
    ORDERS,
    RECOMMENDATIONS,
    UNAVAILABLE,
    USERS,
)


def long_lists(ctx: Context, table: Table) -> pa.Table:
    return readable(ctx, ctx.read(table))


def kaggle_lists(ctx: Context, table: Table) -> pa.Table:
    lists, users = ctx.arrays(table, ["user", "item"]), ctx.read(USERS, ["user", "user_id"])
    starts = segments.starts_of(lists["user"], users["user"].to_numpy())
    ids = ctx.read(ITEMS, ["item_id"])["item_id"].take(lists["item"])
    return pa.table({"customer_id": users["user_id"], "prediction": _spaced(ids, starts)})


def wide_lists(ctx: Context) -> pa.Table:
    """One row per user, with `item_id_1`, `link_1` and so on for each place in the list."""
    lists, users = ctx.arrays(RECOMMENDATIONS), ctx.read(USERS, ["user", "user_id"])
    details = ctx.read(ITEM_DETAILS)
    by_item = {"item_id": ctx.read(ITEMS, ["item_id"])["item_id"]}
    for name in ctx.settings.wide_columns:
        by_item[name] = details.filter(pc.field("column") == name)["value"]
    slots = np.full((ctx.settings.top_k, len(users)), -1)
    slots[lists["rank"] - 1, np.searchsorted(users["user"], lists["user"])] = lists["item"]
    cells = {
        f"{name}_{rank}": take_or_null(values, item)
        for rank, item in enumerate(slots, 1)
        for name, values in by_item.items()
    }
    return pa.table({"user_id": users["user_id"], **cells})


def default_list(ctx: Context) -> pa.Table:
    item = Rules.of(ctx).default_list(best_sellers(ctx.arrays(ITEM_SIGNALS)))
    return readable(ctx, pa.table({"rank": np.arange(len(item)) + 1, "item": item}))


def related_items(ctx: Context) -> pa.Table:
    rules, pairs = Rules.of(ctx), ctx.read(CO_PURCHASES).filter(pc.field("together") > 0)
    item, other, score = (pairs[name].to_numpy() for name in ("item", "other_item", "together"))
    shown = rules.listable[item] & rules.listable[other]
    scored = {"user": item[shown], "item": other[shown], "score": score[shown]}
    best = rules.lists(np.unique(scored["user"]), scored)
    related = {"item": best["user"], "rank": best["rank"], "other_item": best["item"]}
    table = readable(ctx, pa.table(related | {"score": best["score"]}))
    return table.rename_columns([name.replace("other", "related") for name in table.column_names])


def long_baskets(ctx: Context) -> pa.Table:
    return readable(ctx, ctx.read(BASKETS, ["user", "item", "probability"]))


def kaggle_baskets(ctx: Context) -> pa.Table:
    baskets = ctx.read(BASKETS, ["user", "item"])
    targets = ctx.read(ORDERS, ["user", "order_id", "is_target"]).filter(pc.field("is_target"))
    starts = segments.starts_of(baskets["user"].to_numpy(), targets["user"].to_numpy())
    ids = readable(ctx, baskets.select(["item"]))["item_id"].fill_null("None")
    return pa.table({"order_id": targets["order_id"], "products": _spaced(ids, starts)})


def next_orders(ctx: Context) -> pa.Table:
    rhythm = visit_rhythm(ctx.arrays(ORDERS, ["user", "day", "is_target"]), ctx.facts.last_day)
    return pa.table({"user_id": user_ids(ctx, rhythm.pop("user")), **rhythm})


def demand(ctx: Context) -> pa.Table:
    forecast = ctx.read(DEMAND).drop_columns("method")
    available = pc.invert(pc.is_in(forecast["item"], ctx.read(UNAVAILABLE)["item"]))
    table = readable(ctx, forecast).append_column("available", available)
    for name in table.column_names:
        if name.endswith("_units"):
            rounded = pc.round(table[name].cast(pa.float64()), 3)
            table = table.set_column(table.column_names.index(name), name, rounded)
    for name, days in (("start_date", 1), ("end_date", ctx.settings.horizon_days)):
        day = to_date(ctx.facts.last_day + days) if ctx.facts.has_dates else None
        table = table.append_column(name, pa.repeat(pa.scalar(day, pa.date32()), len(table)))
    return table.sort_by([("expected_units", "descending")])


def _spaced(ids: pa.ChunkedArray, starts: Array) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays(starts, ids.combine_chunks()), " ")

"""One stage for each goal's files."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from recsys_assets.compute.threads import thread_stream
from recsys_assets.exports import shapes
from recsys_assets.exports.files import csv_bytes, write_csv
from recsys_assets.exports.manifest import record_export
from recsys_assets.lists.rules import RULE_SETTINGS, RULE_TABLES
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.stage import stage
from recsys_assets.storage import tables as t

Shape = Callable[[Context], pa.Table]


@stage(t.TRENDING_EXPORT, reads=[t.TRENDING_LISTS, t.USERS, t.ITEMS], needs_dates=True)
def trending_export(ctx: Context) -> None:
    """exports/trending.csv."""
    rows = _write(ctx.shards(), "trending.csv", _list_shape(ctx, t.TRENDING_LISTS))
    record_export(ctx, t.TRENDING_EXPORT, rows, "trending", "")


@stage(
    t.RECOMMENDATIONS_EXPORT,
    reads=[
        t.RECOMMENDATIONS,
        t.RANKER,
        t.USERS,
        t.CO_PURCHASES,
        t.ITEM_SIGNALS,
        t.ITEM_DETAILS,
        *RULE_TABLES,
    ],
    settings=[*RULE_SETTINGS, "wide_columns"],
    needs_dates=True,
)
def recommendations_export(ctx: Context) -> None:
    """exports/recommendations.csv, related_items.csv, default_list.csv and the wide form."""
    rows = _write(ctx.shards(), "recommendations.csv", _list_shape(ctx, t.RECOMMENDATIONS))
    rows |= _write([ctx], "related_items.csv", shapes.related_items)
    rows |= _write([ctx], "default_list.csv", shapes.default_list)
    wide = shapes.wide_lists if ctx.settings.wide_columns else None
    rows |= _write(ctx.shards(), "recommendations_wide.csv", wide)
    record_export(ctx, t.RECOMMENDATIONS_EXPORT, rows, *_method(ctx, t.RANKER))


@stage(t.BASKETS_EXPORT, reads=[t.BASKETS, t.REORDER_MODELS, t.ORDERS, t.USERS, t.ITEMS])
def baskets_export(ctx: Context) -> None:
    """exports/baskets.csv and, for a dated log, next_orders.csv: who is due and who has lapsed."""
    shape = shapes.kaggle_baskets if ctx.facts.basket_shape == "kaggle" else shapes.long_baskets
    rows = _write(ctx.shards(), "baskets.csv", shape)
    rhythm = shapes.next_orders if ctx.facts.has_dates else None
    rows |= _write(ctx.shards(), "next_orders.csv", rhythm)
    record_export(ctx, t.BASKETS_EXPORT, rows, *_method(ctx, t.REORDER_MODELS))


@stage(t.DEMAND_EXPORT, reads=[t.DEMAND, *RULE_TABLES], settings=["horizon_days"])
def demand_export(ctx: Context) -> None:
    """exports/demand.csv."""
    rows = _write([ctx], "demand.csv", shapes.demand)
    record_export(ctx, t.DEMAND_EXPORT, rows, ctx.read(t.DEMAND, ["method"])[0][0].as_py(), "")


def _list_shape(ctx: Context, table: t.Table) -> Shape:
    shape = shapes.kaggle_lists if ctx.facts.list_shape == "kaggle" else shapes.long_lists
    return partial(shape, table=table)


def _method(ctx: Context, models: t.Table) -> tuple[str, str]:
    first = ctx.read(models).to_pylist()[0]
    return first["method"], first["note"]


def _write(parts: list[Context], name: str, shape: Shape | None) -> dict[str, int]:
    """Returns the file's rows. Without a shape, removes the file, so that no old one lingers."""
    folder, counts = parts[0].folder_store.folder, []
    if shape is None:
        (folder.exports / name).unlink(missing_ok=True)
        return {}

    def encode(part: Context) -> pa.Buffer:
        table = shape(part)
        counts.append(len(table))
        return csv_bytes(table, header=part is parts[0])

    write_csv(folder, folder.exports / name, thread_stream(encode, parts))
    return {name: sum(counts)}

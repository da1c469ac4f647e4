"""The patterns behind the reorder method, counted shard by shard."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio
from recsys_assets.pipeline.context import Context
from recsys_assets.reorder.features.user import is_none
from recsys_assets.reorder.pooled import shard_history
from recsys_assets.report import charts
from recsys_assets.storage.table import codes_of
from recsys_assets.storage.tables import ITEMS, USER_ITEM_FEATURES

ORDER_BANDS = (1, 2, 3, 5, 10, 20, 50, 100)
OVERDUE_BANDS = (-60, -30, -14, -7, 0, 7, 14, 30, 60)
WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
ROWS = 10


def analyse(ctx: Context) -> dict[str, Any]:
    sums: dict[str, Any] = defaultdict(int)
    for shard in ctx.shards():
        for name, values in _counts(shard).items():
            sums[name] += values
    items = ctx.read(ITEMS)
    names = [
        name or id_
        for name, id_ in zip(
            items["item_name"].to_pylist(), items["item_id"].to_pylist(), strict=True
        )
    ]
    category = codes_of(items["category"])
    categories = dict(zip(category, items["category"].to_pylist(), strict=True))
    by_category = [
        np.bincount(category, sums[name] * (category > 0)) for name in ("lines", "reorders")
    ]
    ends = [
        *(f"\u2013{n - 1}" if n - 1 > low else "" for low, n in pairwise(ORDER_BANDS)),
        "+",
    ]
    overdue = ["less", *(f"{days:+d}".replace("+0", "0") for days in OVERDUE_BANDS)]
    weekdays = WEEKDAYS if ctx.facts.has_dates else list(map(str, range(7)))
    after_order, after_none = ratio(sums["nones"], sums["followed"])
    return {
        "orders_per_user": charts.columns(
            [f"{low}{end}" for low, end in zip(ORDER_BANDS, ends, strict=True)],
            sums["users"],
            "Orders",
        ),
        "weekdays": charts.columns(weekdays, sums["weekdays"], "Day of the week"),
        "hours": sums["hours"].any()
        and charts.columns(list(map(str, range(24))), sums["hours"], "Hour"),
        "overdue": sums["waiting"].any()
        and charts.columns(
            overdue,
            ratio(sums["returned"], sums["waiting"], 0),
            "Days beyond their longest gap for it (start of each band)",
            charts.percent,
        ),
        "items": _leaders(names, sums["lines"] * items["listable"].to_numpy(), sums["reorders"]),
        "categories": _leaders(categories, *by_category),
        "none": sums["followed"].all() and {"after_none": after_none, "after_order": after_order},
    }


def _counts(ctx: Context) -> Columns:
    history, items = shard_history(ctx), ctx.facts.items
    orders, pairs, none = history.orders, history.pairs, is_none(history)
    previous = np.roll(none, 1)[judged := orders["order_number"] > 2]
    rows = ctx.arrays(USER_ITEM_FEATURES, ["layer", "label", "weight", "days_last_order_max"])
    judged_rows = (rows["layer"] > 0) & ~np.isnan(rows["days_last_order_max"])
    weight = np.where(rows["label"], 1, rows["weight"]) * judged_rows
    overdue = np.digitize(rows["days_last_order_max"], OVERDUE_BANDS)
    return {
        "users": np.bincount(
            np.digitize(history.length, ORDER_BANDS), minlength=len(ORDER_BANDS) + 1
        )[1:],
        "weekdays": np.bincount(orders["dow"], minlength=7),
        "hours": np.bincount(orders["hour"] + 1, minlength=25)[1:],
        "lines": np.bincount(pairs.item, pairs.count, items).astype(float),
        "reorders": np.bincount(pairs.item, pairs.count - 1, items).astype(float),
        "followed": np.bincount(previous, minlength=2),
        "nones": np.bincount(previous[none[judged]], minlength=2),
        "waiting": np.bincount(overdue, weight, len(OVERDUE_BANDS) + 1).astype(float),
        "returned": np.bincount(overdue, weight * rows["label"], len(OVERDUE_BANDS) + 1).astype(
            float
        ),
    }


def _leaders(names: Any, lines: Array, reorders: Array) -> list[tuple[str, float, float]]:
    top = np.argsort(-lines, kind="stable")[:ROWS]
    return [(names[at], lines[at], reorders[at] / lines[at]) for at in top if lines[at]]

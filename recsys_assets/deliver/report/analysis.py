"""The patterns behind the reorder method, counted shard by shard."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio
from recsys_assets.deliver.report import charts
from recsys_assets.deliver.report.words import percent
from recsys_assets.methods.metrics import ENOUGH_CASES
from recsys_assets.methods.reorder.features.user import is_none
from recsys_assets.methods.reorder.history import History
from recsys_assets.methods.reorder.pooled import HistoryShard
from recsys_assets.storage.lazy import LazyTable

ORDER_BANDS = {
    1: "1",
    2: "2",
    3: "3-4",
    5: "5-9",
    10: "10-19",
    20: "20-49",
    50: "50-99",
    100: "100+",
}
OVERDUE_BANDS = (-60, -30, -14, -7, 0, 7, 14, 30, 60)
WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
ROWS = 10


def analyse(
    histories: Iterable[HistoryShard],
    user_item_features: LazyTable,
    items: pa.Table,
    has_dates: bool,
) -> dict[str, Any]:
    sums: dict[str, Any] = defaultdict(int)
    for history, features in zip(histories, user_item_features.shards(), strict=True):
        for name, values in _counts(history.read(), features, len(items)).items():
            sums[name] += values
    names = pc.coalesce(items["item_name"], items["item_id"]).to_pylist()
    category = codes_of(items["category"])
    categories = dict(zip(category, items["category"].to_pylist(), strict=True))
    totals = [np.bincount(category, sums[n] * (category > 0)) for n in ("lines", "reorders")]
    after_order, after_none = ratio(sums["nones"], sums["followed"])
    return _charts(sums, has_dates) | {
        "orders": int(sums["weekdays"].sum()),
        "items": _leaders(names, sums["lines"] * items["listable"].to_numpy(), sums["reorders"]),
        "categories": _leaders(categories, *totals),
        "none": sums["followed"].all() and {"after_none": after_none, "after_order": after_order},
    }


def _charts(sums: Columns, has_dates: bool) -> dict[str, Any]:
    """None where there is nothing to show."""

    def chart(
        labels: Iterable[object], values: Array, x_title: str, y_title: str, **form: Any
    ) -> Markup | None:
        return (
            charts.columns(list(map(str, labels)), values, x_title, y_title, **form)
            if values.any()
            else None
        )

    overdue = [f"<{OVERDUE_BANDS[0]}", *(f"{days:+d}" if days else "0" for days in OVERDUE_BANDS)]
    returned = ratio(sums["returned"], sums["waiting"], 0) * (sums["waiting"] >= ENOUGH_CASES)
    beyond = "Days beyond their longest gap"
    return {
        "orders_per_user": chart(ORDER_BANDS.values(), sums["users"], "Orders", "Customers"),
        "weekdays": chart(
            WEEKDAYS if has_dates else range(7), sums["weekdays"], "Day of the week", "Orders"
        ),
        "hours": chart(range(24), sums["hours"], "Hour", "Orders"),
        "overdue": chart(overdue, returned, beyond, "Share bought", form=percent),
    }


def _counts(history: History, features: LazyTable, items: int) -> Columns:
    orders, pairs, none = history.orders, history.pairs, is_none(history)
    previous = np.roll(none, 1)[judged := orders["order_number"] > 2]
    rows = features.arrays("layer", "label", "weight", "days_last_order_max")
    judged_rows = (rows["layer"] > 0) & ~np.isnan(rows["days_last_order_max"])
    weight = np.where(rows["label"], 1, rows["weight"]) * judged_rows
    overdue = np.digitize(rows["days_last_order_max"], OVERDUE_BANDS)
    return {
        "users": np.bincount(
            np.digitize(history.length, list(ORDER_BANDS)), minlength=len(ORDER_BANDS) + 1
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

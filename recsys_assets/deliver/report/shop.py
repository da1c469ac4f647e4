"""What the report tells a manager about the shop's items and customers."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Columns
from recsys_assets.privacy import mask
from recsys_assets.storage.lazy import LazyTable

ROWS, USUAL_WEEKS = 8, 4
UNLIKELY = 3  # standard deviations, were sales a matter of chance
SEGMENTS = {
    "loyal": "Ordering at their usual pace, or likely to be back.",
    "new": "One order so far, or their first month. Give them a reason for the next.",
    "at risk": "Valuable, and away for longer than is usual for them. Write to these first.",
    "lost": "Long away, and unlikely to come back unasked.",
}


def movers(sales: Columns, items: pa.Table, whole_weeks: int) -> dict[str, list[dict[str, Any]]]:
    """The items whose last week differs from those before by more than chance, and more than the
    whole shop's does."""
    weeks = min(whole_weeks - 1, USUAL_WEEKS)
    last, before = (
        np.bincount(sales["item"], sales["purchases"] * among, len(items))
        for among in (sales["week"] == 0, (sales["week"] > 0) & (sales["week"] <= weeks))
    )
    if weeks < 1 or not last.sum() or not before.sum():
        return {"rising": [], "falling": []}
    usual, share = before / weeks, last.sum() / (last.sum() + before.sum())
    both = np.maximum(last + before, 1)
    surprise = (last - both * share) / np.sqrt(both * share * (1 - share))
    surprise *= items["listable"].to_numpy() & (both >= 10) & ((last > usual) == (surprise > 0))

    def rows(order: np.ndarray) -> list[dict[str, Any]]:
        best = np.argsort(-order, kind="stable")[:ROWS]
        best = best[order[best] >= UNLIKELY]
        named = items.select(["item_id", "item_name"]).take(best)
        return (
            named.append_column("last", pa.array(last[best]))
            .append_column("usual", pa.array(usual[best]))
            .to_pylist()
        )

    return {"rising": rows(surprise), "falling": rows(-surprise)}


def stock_rows(forecast: pa.Table, orders: pa.Table | None, items: pa.Table) -> list[list[Any]]:
    """For the page's table, which takes its columns in this order. An item's name may be personal
    until it is listable."""
    item = forecast["item"].to_numpy()
    named = items.select(["item_id", "item_name"]).take(item)
    amounts = [pa.nulls(len(item), pa.float64())] * 2
    if orders:
        totals = orders.group_by("item_id", use_threads=False).aggregate(
            [("on_hand", "sum"), ("order_units", "sum")]
        )
        at = pc.index_in(named["item_id"], totals["item_id"].combine_chunks())
        amounts = [totals[name].take(at) for name in ("on_hand_sum", "order_units_sum")]
    numbers = [
        pc.round(forecast[f"{name}_units"], 1) for name in ("expected", "low", "high", "recent")
    ]
    table = pa.table([*named.columns, *numbers, *amounts, forecast["available"]], list("012345678"))
    rows = zip(
        *(each.to_pylist() for each in table.filter(items["listable"].to_numpy()[item]).columns),
        strict=True,
    )
    return [[mask(item_id), mask(name or ""), *rest] for item_id, name, *rest in rows]


def segments(customers: LazyTable) -> list[dict[str, Any]]:
    sums = ("order_probability", "expected_orders", "expected_spend", "spend")
    totals: dict[str, Any] = defaultdict(lambda: np.zeros(len(sums) + 1))
    for shard in customers.shards():
        for name, rows in (
            shard.read("customer_segment", *sums).to_pandas().groupby("customer_segment")
        ):
            totals[name] += [len(rows), *rows[list(sums)].sum()]
    return [
        {"name": name, "meaning": meaning, **dict(zip(("count", *sums), totals[name], strict=True))}
        for name, meaning in SEGMENTS.items()
        if name in totals
    ]

"""The method's pooled half. Its frames use only what pandas and cudf share, in no row order."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.device import Device, Frame
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.sums import add_up
from recsys_assets.storage.lazy import LazyTable


def count_by_week(shard: LazyTable, last_day: int, items: int, weeks: int) -> pa.Table:
    """One shard's part. Week and item become one number, since sorting integers is five times as
    fast as a group-by in pandas. Week 0 is the seven days up to and including the last."""
    purchases = shard.arrays("item", "day")
    week = np.minimum((last_day - purchases["day"]) // 7, weeks)
    kind = np.int32 if (weeks + 1) * items < 2**31 else np.int64
    cell, count = np.unique(week * kind(items) + purchases["item"], return_counts=True)
    inside = np.searchsorted(cell, kind(weeks * items))
    return pa.table({"cell": cell, "purchases": count.astype(np.int32)})[:inside]


def add_up_weeks(parts: Iterable[pa.Table], items: int, device: Device) -> Columns:
    sums = arrays(add_up(parts, ["cell"], device))
    week, item = np.divmod(sums["cell"], items)
    return {"week": week, "item": item, "purchases": sums["purchases"]}


def quotient(sales: Frame) -> Frame:
    """Items without a sale in week 0 drop out."""
    latest = sales[sales["week"] == 0][["item", "purchases"]]
    both = sales.merge(latest.rename(columns={"purchases": "latest_purchases"}), on="item")
    both["quotient"] = both["latest_purchases"] / both["purchases"]
    return both[["week", "item", "latest_purchases", "quotient"]].sort_values(["week", "item"])


def rank_items(quotients: Frame, items: Frame) -> Frame:
    """All items from the strongest trend down. Those unsold in week 0 follow by their `purchases`,
    so that a quiet week still fills the lists. Ties go by id.

    The trend is an item's sum of quotients over its purchases, which in integers is week 0's sales
    times its weeks with a sale.
    """
    trends = quotients.groupby("item", sort=False)["latest_purchases"].sum()
    ranked = items.merge(trends.reset_index(name="trend"), on="item", how="left").fillna(0)
    ranked["fallback"] = ranked["purchases"].where(ranked["trend"] == 0, 0)
    return ranked.sort_values(["trend", "fallback", "item"], ascending=[False, False, True])

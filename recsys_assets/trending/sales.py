"""The method's pooled half. Its frames use only what pandas and cudf share, in no row order."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.device import Device, Frame
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.sums import add_up


def count_by_week(purchases: Columns, last_day: int, items: int, weeks: int) -> pa.Table:
    """One shard's part. Week and item become one number, since sorting integers is five times as
    fast as a group-by in pandas. Week 0 is the seven days up to and including the last."""
    week = np.minimum((last_day - purchases["day"]) // 7, weeks)
    kind = np.int32 if (weeks + 1) * items < 2**31 else np.int64
    cell, count = np.unique(week * kind(items) + purchases["item"], return_counts=True)
    inside = np.searchsorted(cell, kind(weeks * items))
    return pa.table({"cell": cell, "purchases": count.astype(np.int32)})[:inside]


def add_up_weeks(parts: Sequence[pa.Table], items: int, device: Device) -> Columns:
    sums = arrays(add_up(parts, ["cell"], device))
    week, item = np.divmod(sums["cell"], items)
    return {"week": week, "item": item, "purchases": sums["purchases"]}


def quotient(sales: Frame) -> Frame:
    """Items without a sale in week 0 drop out."""
    latest = sales[sales["week"] == 0][["item", "purchases"]]
    both = sales.merge(latest.rename(columns={"purchases": "latest_purchases"}), on="item")
    both["quotient"] = both["latest_purchases"] / both["purchases"]
    return both[["week", "item", "latest_purchases", "quotient"]].sort_values(["week", "item"])


def trends(quotients: Frame) -> Frame:
    """Each item's sum of quotients over its purchases, which in integers is week 0's sales times
    its weeks with a sale."""
    sums = quotients.groupby("item", sort=False)["latest_purchases"].sum()
    return sums.reset_index(name="trend")

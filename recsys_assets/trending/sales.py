"""The method's frame stages. They use only what pandas and cudf share, and assume no row order."""

import numpy as np

from recsys_assets.compute.device import Frame
from recsys_assets.compute.kernel import Array, Columns


def cell_of(rows: Columns, last_day: int, items: int) -> Array:
    """Week and item as one number, which groups twice as fast as two. Week 0 is the seven days up
    to and including the last."""
    return ((last_day - rows["day"]) // 7).astype(np.int64) * items + rows["item"]


def count_by_week(purchases: Columns, last_day: int, items: int) -> Columns:
    """One shard's part. Sorting integers is five times as fast as a group-by in pandas."""
    cell, count = np.unique(cell_of(purchases, last_day, items), return_counts=True)
    return {"cell": cell, "purchases": count.astype(np.int32)}


def add_up_weeks(parts: Frame, items: int, weeks: int) -> Frame:
    sums = parts.groupby("cell", sort=False)["purchases"].sum().reset_index()
    sums = sums[sums["cell"] < weeks * items].sort_values("cell")
    week, item = sums["cell"] // items, sums["cell"] % items
    return sums[["purchases"]].assign(week=week.astype("int32"), item=item.astype("int32"))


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

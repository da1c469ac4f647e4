"""The method's frame stages. They use only what pandas and cudf share, and assume no row order."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from recsys_assets.compute.device import Device, Frame
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.sums import add_up
from recsys_assets.purchases.pairs import rows_of
from recsys_assets.storage.table import arrays


def count_by_week(purchases: Columns, last_day: int, items: int) -> pa.Table:
    """One shard's part. Week and item become one number, since sorting integers is five times as
    fast as a group-by in pandas."""
    # Week 0 is the seven days up to and including the last.
    cell = ((last_day - purchases["day"]) // 7).astype(np.int64) * items + purchases["item"]
    cell, count = np.unique(cell, return_counts=True)
    return pa.table({"cell": cell, "purchases": count.astype(np.int32)})


def add_up_weeks(parts: Sequence[pa.Table], items: int, weeks: int, device: Device) -> Columns:
    sums = arrays(add_up(parts, ["cell"], device))
    week, item = np.divmod(sums["cell"], items)
    return rows_of({"week": week, "item": item, "purchases": sums["purchases"]}, week < weeks)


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

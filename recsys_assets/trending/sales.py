"""The method's frame stages. They use only what pandas and cudf share, and assume no row order."""

from recsys_assets.compute.device import Frame


def count_by_week(purchases: Frame, last_day: int, weeks: int) -> Frame:
    """Week 0 is the seven days up to and including the last."""
    rows = purchases[["item"]].assign(week=(last_day - purchases["day"]) // 7)
    counts = rows[rows["week"] < weeks].groupby(["week", "item"], sort=False).size()
    return counts.reset_index(name="purchases")


def add_up_weeks(parts: Frame) -> Frame:
    return parts.groupby(["week", "item"], sort=True)["purchases"].sum().reset_index()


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

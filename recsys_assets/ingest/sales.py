"""Sales per item and day. These frame stages run on pandas or cudf."""

from recsys_assets.compute.device import Frame


def sales_by_day(purchases: Frame) -> Frame:
    price = purchases["price"].fillna(0).astype("float64")
    priced = (price > 0).astype("int32")
    # Summed in double precision and stored in single, so that the order of addition hardly shows.
    rows = purchases[["item", "day"]].assign(
        purchases=1,
        units=purchases["units"].astype("float64"),
        priced=priced,
        price_sum=price * priced,
    )
    return rows.groupby(["item", "day"], sort=False).sum().reset_index()


def add_up_sales(parts: Frame) -> Frame:
    return (
        parts.groupby(["item", "day"], sort=False).sum().reset_index().sort_values(["item", "day"])
    )

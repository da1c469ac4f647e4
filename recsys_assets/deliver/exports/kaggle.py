"""The shapes of Kaggle's submission files, for data in H&M's and Instacart's layouts."""

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import take_or_null
from recsys_assets.storage.lazy import LazyTable


def lists(rows: LazyTable, users: LazyTable, items: LazyTable) -> pa.Table:
    owners = users.read("user", "user_id")
    return pa.table({"customer_id": owners["user_id"], "prediction": _spaced(rows, owners, items)})


def baskets(rows: LazyTable, orders: LazyTable, items: LazyTable) -> pa.Table:
    targets = orders.read("user", "order_id", "is_target").filter(pc.field("is_target"))
    return pa.table({"order_id": targets["order_id"], "products": _spaced(rows, targets, items)})


def _spaced(table: LazyTable, owners: pa.Table, items: LazyTable) -> pa.Array:
    """Each owner's item ids in one text."""
    rows = table.arrays("user", "item")
    starts = segments.starts_of(rows["user"], owners["user"].to_numpy())
    ids = take_or_null(items.read("item_id")["item_id"], rows["item"]).fill_null("None")
    return pc.binary_join(pa.ListArray.from_arrays(starts, ids.combine_chunks()), " ")

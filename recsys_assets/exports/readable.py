"""Puts real ids, names, dates and words in place of a stored table's numbers."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import take_or_null
from recsys_assets.compute.kernel import Array
from recsys_assets.lists.reasons import WORDS, Reason
from recsys_assets.pipeline.context import Context
from recsys_assets.storage.tables import ITEMS, USERS


def readable(ctx: Context, table: pa.Table) -> pa.Table:
    """Guests and the item None get a missing id."""
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if f"{name}_id" in table.column_names:
            continue  # `users` and `items` have the real ids already
        if name == "user":
            columns["user_id"] = user_ids(ctx, column.to_numpy())
        elif name in ("item", "other_item"):
            items = take_or_null(ctx.read(ITEMS, ["item_id", "item_name"]), column.to_numpy())
            columns |= {f"{name}_id": items["item_id"], f"{name}_name": items["item_name"]}
        elif name == "reason":
            columns[name] = pa.array([WORDS[reason] for reason in Reason]).take(column)
        elif name == "day" and ctx.facts.has_dates:
            columns["date"] = column.cast(pa.date32())
        else:
            columns[name] = column
    return pa.table(columns)


def user_ids(ctx: Context, user: Array) -> pa.ChunkedArray:
    users = ctx.read(USERS, ["user", "user_id"])
    first = users["user"][0].as_py() if len(users) else 0
    return take_or_null(users.select(["user_id"]), np.where(user < 0, -1, user - first))["user_id"]

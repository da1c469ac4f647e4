"""Puts real ids, names, dates and words in place of a stored table's numbers."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import take_or_null
from recsys_assets.compute.kernel import Array
from recsys_assets.facts import Facts
from recsys_assets.methods.lists.reasons import WORDS, Reason
from recsys_assets.storage.lazy import LazyTable


def readable(rows: pa.Table, users: LazyTable | None, items: LazyTable, facts: Facts) -> pa.Table:
    """Guests and the item None get a missing id. Without `users`, users stay numbers."""
    columns = {}
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if f"{name}_id" in rows.column_names:
            continue  # `users` and `items` have the real ids already
        if name == "user" and users:
            columns["user_id"] = _user_ids(users.read("user", "user_id"), column.to_numpy())
        elif name in ("item", "other_item", "related_item"):
            named = take_or_null(items.read("item_id", "item_name"), column.to_numpy())
            columns |= {f"{name}_id": named["item_id"], f"{name}_name": named["item_name"]}
        elif name == "reason":
            columns[name] = pa.array([WORDS[reason] for reason in Reason]).take(column)
        elif name == "store":
            if facts.stores:
                columns["store_id"] = take_or_null(pa.array(facts.stores), column.to_numpy())
        elif name in ("day", "start_day", "end_day") and facts.has_dates:
            columns[name.replace("day", "date")] = column.cast(pa.date32())
        elif name != "model":
            columns[name] = column
    return pa.table(columns)


def stored_id(typed: str) -> str:
    """A user's id as it is stored: e-mail addresses are in lower case."""
    return typed.strip().lower() if "@" in typed else typed.strip()


def _user_ids(users: pa.Table, user: Array) -> pa.ChunkedArray:
    first = users["user"][0].as_py() if len(users) else 0
    return take_or_null(users["user_id"], np.where(user < 0, -1, user - first))

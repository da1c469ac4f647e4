"""The items and users that the report shows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.sampling import draw, hash_text
from recsys_assets.storage.lazy import LazyTable

ROWS, SAMPLE_USERS = 12, 3


def trending(items: pa.Table, sales: Columns, catalogue_size: int) -> pa.Table:
    items = items.slice(0, ROWS)
    for name, week in (("last_week", 0), ("week_before", 1)):
        sold = np.bincount(
            sales["item"], sales["purchases"] * (sales["week"] == week), catalogue_size
        )
        items = items.append_column(name, pa.array(sold[items["item"].to_numpy()]))
    return items


def sample_users(users: LazyTable, baskets: LazyTable, seed: int) -> list[dict[str, Any]]:
    """Drawn at random among the users with a next order and more than the median purchases."""
    found: list[tuple[float, dict[str, Any]]] = []
    for shard, own_baskets in zip(users.shards(), baskets.shards(), strict=True):
        rows = shard.read()
        rows = rows.filter(pc.is_in(rows["user"], own_baskets.read("user")["user"].unique()))
        if len(rows):
            purchases = rows["purchases"].to_numpy()
            draws = draw(hash_text(rows["user_id"]), seed) + (purchases < np.median(purchases))
            best = np.argsort(draws)[:SAMPLE_USERS]
            found += zip(draws[best], rows.take(best).to_pylist(), strict=True)
    return [user for _, user in sorted(found, key=lambda each: each[0])[:SAMPLE_USERS]]


def one_user(
    user: int,
    purchases: LazyTable,
    lists: LazyTable,
    baskets: LazyTable,
    with_names: Callable[[pa.Table], list[dict[str, Any]]],
) -> dict[str, Any]:
    lines = purchases.where(user=user).arrays("item", "order_number")
    item, times = np.unique(lines["item"], return_counts=True)
    history = pa.table({"item": item, "times": times}).take(
        np.argsort(-times, kind="stable")[:ROWS]
    )
    return {
        "orders": lines["order_number"].max(initial=0),
        "history": with_names(history),
        "list": with_names(lists.where(user=user).read("item", "reason")),
        "basket": with_names(baskets.where(user=user).read("item", "probability")),
    }

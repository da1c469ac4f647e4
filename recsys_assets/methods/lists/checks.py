"""The check that every table of lists passes before it is stored."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns, kernel
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.settings import Settings


def lists_full_distinct_real(
    rows: pa.Table,
    users: Columns,
    items: pa.Table,
    unavailable: Columns,
    rule_settings: Settings,
    new_items_only: bool = False,
) -> str | None:
    """Each list is as long as the rules allow, and its items exist, are available and differ."""
    rules = Rules.of(items, unavailable, rule_settings)
    sizes = np.diff(segments.starts_of(rows["user"].to_numpy(), users["user"]))
    # A user may have bought nearly everything, and then there is nothing new to list.
    shortest = 0 if new_items_only else rules.capacity
    if not np.all((sizes >= shortest) & (sizes <= rules.top_k)):
        return f"a list has fewer than {shortest} or more than {rules.top_k} items"
    return lists_distinct_real(rows, items, unavailable)


def lists_distinct_real(rows: pa.Table, items: pa.Table, unavailable: Columns) -> str | None:
    """Each list's items exist, are available and differ."""
    item, rank = rows["item"].to_numpy(), rows["rank"].to_numpy()
    if len(item) and not (item.min() >= 0 and item.max() < len(items)):
        return "a list holds an item that does not exist"
    if segments.counts(item, len(items))[unavailable["item"]].any():
        return "a list holds an unavailable item"
    if _repeats(np.append(np.flatnonzero(rank == 1), len(rank)), item.copy(), len(items)):
        return "a list holds an item twice"
    return None


@kernel
def _repeats(starts: Array, item: Array, items: int) -> bool:
    seen_by = np.zeros(items, np.int32)
    for user in range(len(starts) - 1):
        for row in range(starts[user], starts[user + 1]):
            if seen_by[item[row]] == user + 1:
                return True
            seen_by[item[row]] = user + 1
    return False

"""A seeded sample of the users, for work that needs whole histories in memory."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.sampling import draw, hash_text, within_budget
from recsys_assets.storage.lazy import LazyTable


def sample_users(users: LazyTable, purchases: int, seed: int) -> Array:
    """Marks users until their purchases reach the given number."""
    costs = users.arrays("purchases")["purchases"]
    return within_budget(draw(user_hashes(users), seed), costs, purchases)


def user_hashes(users: LazyTable) -> Array:
    """By user. A shard at a time, since all ids together may take gigabytes."""
    return np.concatenate([hash_text(shard.read("user_id")["user_id"]) for shard in users.shards()])


def rows_of_users(table: LazyTable, marked: Array, *columns: str) -> Columns:
    no_guests = np.append(marked, False)
    parts = (shard.read(*columns) for shard in table.shards())
    return arrays(
        pa.concat_tables(part.filter(no_guests[part["user"].to_numpy()]) for part in parts)
    )

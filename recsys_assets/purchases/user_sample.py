"""A seeded sample of the users, for work that needs whole histories in memory."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import draw, hash_text, within_budget
from recsys_assets.pipeline.context import Context
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import USERS


def sample_users(ctx: Context, purchases: int) -> Array:
    """Marks users until their purchases reach the given number."""
    users = ctx.read(USERS, ["user_id", "purchases"])
    draws = draw(hash_text(users["user_id"]), ctx.settings.seed)
    return within_budget(draws, users["purchases"].to_numpy(), purchases)


def rows_of_users(
    ctx: Context, table: Table, marked: Array, columns: Sequence[str] | None = None
) -> pa.Table:
    no_guests = np.append(marked, False)
    parts = (shard.read(table, columns) for shard in ctx.shards())
    return pa.concat_tables(part.filter(no_guests[part["user"].to_numpy()]) for part in parts)

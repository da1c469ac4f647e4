"""A shard's users in batches, so that their features fit in memory."""

from collections.abc import Iterator

import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Columns
from recsys_assets.pipeline.context import Context
from recsys_assets.purchases.pairs import rows_of
from recsys_assets.recommend.shoppers import PURCHASE_COLUMNS, USER_COLUMNS, Shoppers
from recsys_assets.storage.tables import PURCHASES, USERS

USERS_PER_BATCH = 20_000


def batches(ctx: Context, **where: int) -> Iterator[Shoppers]:
    users = ctx.arrays(USERS, USER_COLUMNS, **where)
    purchases = ctx.arrays(PURCHASES, PURCHASE_COLUMNS, **where)
    for start in range(0, max(len(users["user"]), 1), USERS_PER_BATCH):
        yield Shoppers.of(
            rows_of(users, slice(start, start + USERS_PER_BATCH)), purchases, ctx.facts.last_day
        )


def candidates_of(batch: Shoppers, stored: Columns) -> Columns:
    rows, user = segments.rows_with(stored["user"], batch.users["user"])
    return rows_of(stored, rows) | {"user": user}


def with_real_users(rows: Columns, batch: Shoppers) -> pa.Table:
    return pa.table(rows | {"user": batch.users["user"][rows["user"]]})

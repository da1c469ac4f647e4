"""A shard's users in batches, so that their features fit in memory."""

from collections.abc import Iterator

import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.recommend.histories import Histories

USERS_PER_BATCH = 20_000


def batches(users: Columns, purchases: Columns, last_day: int) -> Iterator[Histories]:
    for start in range(0, max(len(users["user"]), 1), USERS_PER_BATCH):
        yield Histories.of(
            rows_of(users, slice(start, start + USERS_PER_BATCH)), purchases, last_day
        )


def candidates_of(batch: Histories, stored: Columns) -> Columns:
    rows, user = segments.rows_with(stored["user"], batch.users["user"])
    return rows_of(stored, rows) | {"user": user}


def with_real_users(rows: Columns, batch: Histories) -> pa.Table:
    return pa.table(rows | {"user": batch.users["user"][rows["user"]]})

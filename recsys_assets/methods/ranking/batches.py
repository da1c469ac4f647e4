"""A shard's users in batches, so that their features fit in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.facts import Facts
from recsys_assets.methods.ranking.histories import PURCHASE_COLUMNS, USER_COLUMNS, Histories
from recsys_assets.methods.ranking.interests import Interests
from recsys_assets.methods.ranking.shop_signals import ShopSignals
from recsys_assets.steps.parameters import MadeBy, Only

USERS_PER_BATCH = 20_000


@dataclass
class Shard:
    """Some users and their purchases, and the shop that they buy in."""

    users: Annotated[Columns, Only(*USER_COLUMNS)]
    purchases: Annotated[Columns, Only(*PURCHASE_COLUMNS)]
    facts: Facts
    shop: Annotated[ShopSignals, MadeBy(ShopSignals.of)]

    def batches(self) -> Iterator[Interests]:
        for start in range(0, max(len(self.users["user"]), 1), USERS_PER_BATCH):
            users = rows_of(self.users, slice(start, start + USERS_PER_BATCH))
            yield Interests(Histories.of(users, self.purchases, self.facts.last_day), self.shop)

    def in_batches(self, make_rows: Callable[[Interests], Columns]) -> pa.Table:
        """Within a batch, users are numbered from 0. The result has their own numbers again."""
        parts = []
        for batch in self.batches():
            rows = make_rows(batch)
            parts.append(pa.table(rows | {"user": batch.histories.users["user"][rows["user"]]}))
        return pa.concat_tables(parts)


StoredShard = Annotated[Shard, MadeBy(Shard)]


def rows_for(batch: Histories, stored: Columns) -> Columns:
    rows, user = segments.rows_with(stored["user"], batch.users["user"])
    return rows_of(stored, rows) | {"user": user}

"""Some users and their purchases, up to and including a day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.purchases.pairs import Pairs, by_pair, decay_weight

PURCHASE_COLUMNS = ("user", "item", "day", "price")
USER_COLUMNS = ("user", "age", "segment")


@dataclass
class Histories:
    """In `lines` and `pairs`, users are numbered from 0, as rows of `users`."""

    users: Columns  # user, age, segment
    lines: Columns  # by user and time
    day: int

    @classmethod
    def of(cls, users: Columns, purchases: Columns, day: int) -> Histories:
        """Takes these users' purchases from ones that are sorted by user and end on the day."""
        rows, user = segments.rows_with(purchases["user"], users["user"])
        return cls(users, rows_of(purchases, rows) | {"user": user}, day)

    def until(self, day: int) -> Histories:
        return Histories(self.users, rows_of(self.lines, self.lines["day"] <= day), day)

    def __len__(self) -> int:
        return len(self.users["user"])

    def starts(self, user: Array) -> Array:
        return segments.starts_of(user, np.arange(len(self)))

    @cached_property
    def visits(self) -> Columns:
        """One row for each user and day."""
        starts = segments.run_starts(self.lines["user"], self.lines["day"])
        user, day = self.lines["user"][starts[:-1]], self.lines["day"][starts[:-1]]
        return {"user": user, "age": self.day - day, "size": np.diff(starts)}

    @cached_property
    def pairs(self) -> Pairs:
        """One line for each user, item and day, with its number of `copies` in the log."""
        visit = np.repeat(np.arange(len(self.visits["user"]), dtype=np.int32), self.visits["size"])
        lines = by_pair(self.lines | {"visit": visit}).lines
        starts = segments.run_starts(lines["visit"], lines["item"])
        lines = rows_of(lines, starts[:-1])
        return Pairs(
            lines | {"copies": np.diff(starts).astype(np.int32), "age": self.day - lines["day"]}
        )

    @cached_property
    def pair_starts(self) -> Array:
        return self.starts(self.pairs.user)

    @cached_property
    def days_away(self) -> Array:
        return segments.summary(self.visits["age"], self.starts(self.visits["user"])).min

    def decayed(self, half_life: float) -> Array:
        """For each pair: the days on which it was bought, the recent ones counting most."""
        return self.pairs.total(decay_weight(self.pairs.lines["age"], half_life))

    def by_item(self, values: Array | float, items: int) -> csr_array:
        """Users by items, from a value for each pair."""
        data = np.broadcast_to(values, len(self.pairs.item)).astype(np.float32)
        cells = (data, self.pairs.item.astype(np.int32), self.pair_starts.astype(np.int32))
        return csr_array(cells, (len(self), items))

    def latest(self, items: int, half_life: float) -> csr_array:
        """Users by items, each by how lately it was bought."""
        return self.by_item(decay_weight(self.pairs.last("age"), half_life), items)

"""What every layout is read into, before it is cut into shards."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_assets.compute.kernel import Array
from recsys_assets.errors import InputError
from recsys_assets.facts import Facts
from recsys_assets.ingest.rows import Pieces
from recsys_assets.ingest.summary import Summary

MOST_PER_PIECE = 4_500_000  # purchases
USER_WEIGHT = 12  # a user's lists are about as much work as so many purchases
GROWTH = 1.1


@dataclass
class Log:
    """`lines` has user, item and day. It may have units and price; with dates, second and order;
    without dates it has order_number and position, and `orders` is given.

    If the summary has an earlier one, the lines are only the new ones. All else is of the whole.
    """

    lines: Pieces
    users: pa.Table  # user_id, age, segment
    items: pa.Table  # item_id, item_name, category, department, family, listable
    facts: Facts
    shards: int
    orders: pa.Table | None = None
    summary: Summary = field(default_factory=Summary)

    def __post_init__(self) -> None:
        """Fills in the purchases and keys of users and items, and the totals among the facts."""
        facts, summary = self.facts, self.summary
        self.users, self.items = (
            self._counted("user", self.users),
            self._counted("item", self.items),
        )
        self.by_day: pd.Series = summary.by_day("purchases", self.lines, lambda rows: rows["day"])
        facts.purchases, facts.users, facts.items = (
            int(self.by_day.sum()),
            len(self.users),
            len(self.items),
        )
        facts.guest_purchases = facts.purchases - int(self.users["purchases"].to_numpy().sum())
        facts.first_day, facts.last_day = map(int, self.by_day.index[[0, -1]])
        facts.has_hours |= "second" in self.lines
        facts.has_categories = self.items["category"].null_count < len(self.items)
        self.bounds = self._bounds()

    @property
    def pieces(self) -> int:
        """Of each shard."""
        return (len(self.bounds) - 1) // self.shards

    def _counted(self, role: str, table: pa.Table) -> pa.Table:
        new = self.lines.counts(lambda rows: rows[role], len(table))
        columns = {
            role: np.arange(len(table), dtype=np.int32),
            "purchases": self.summary.counts(f"{role} purchases", role, new),
            f"{role}_key": self.summary.keys(role, len(table)),
        }
        return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)

    def _bounds(self) -> Array:
        """The first user of each piece of each shard, and then the end.

        They are ranges of users with equal shares of the work, so they concatenate in id order.
        The work is taken on the day when the log last grew by a tenth. Until it does so again,
        a refresh and a build from scratch draw the same bounds, and so train the same models.
        """
        size = int(GROWTH ** int(np.log(self.facts.purchases) / np.log(GROWTH)))
        so_far = self.by_day.cumsum()
        day = so_far.index[so_far >= size][0] if self.facts.has_dates else self.facts.last_day
        self.summary.decide("bounds", size, int(day), self.shards)
        new = self.lines.counts(lambda rows: rows["user"][rows["day"] <= day], len(self.users))
        own = self.summary.counts("work", "user", new)
        work = np.cumsum(own + USER_WEIGHT * (own > 0)) + so_far[day] - own.sum()  # guests first
        pieces = self.shards * -(-size // (self.shards * MOST_PER_PIECE))
        shares = np.linspace(0, work.max(initial=0), pieces + 1)[1:-1]
        return np.concatenate([[0], np.searchsorted(work, shares, "right"), [len(own)]])


def require_purchases(rows: Pieces, facts: Facts) -> None:
    if not len(rows):
        reasons = "".join(f" {count:,} left out: {why}." for why, count in facts.left_out.items())
        names = ", ".join(file.name for file in facts.files[:5])
        raise InputError(f"There are no purchases in {names}.{reasons} Export the orders again.")

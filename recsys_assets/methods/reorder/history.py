"""Users' orders, cut off before a target. Features see nothing else, so no label can leak."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.purchases.pairs import Pairs, without_guests
from recsys_assets.methods.reorder.targets import Layer, history_lengths


def lines_and_orders(purchases: Columns, orders: Columns) -> tuple[Columns, Columns]:
    """Each order's distinct items, by user and item, and the known orders with their counts."""
    orders, lines = rows_of(orders, ~orders["is_target"]), without_guests(purchases)
    del orders["is_target"]
    user, item, number = lines["user"], lines["item"], lines["order_number"]
    by_pair = segments.order_by(user, item)
    by_pair = by_pair[segments.is_first(user[by_pair], item[by_pair], number[by_pair])]
    distinct = np.zeros(len(user), bool)
    distinct[by_pair] = True
    starts = segments.run_starts(user)
    first_order = np.searchsorted(orders["user"], user[starts[:-1]])
    order = np.repeat(first_order, np.diff(starts)) + number - 1
    size = segments.counts(order[distinct], len(orders["user"]))
    position = (np.cumsum(distinct) - segments.starts_from_sizes(size)[order]).astype(np.int32)
    pairs = Pairs(rows_of(lines | {"position": position}, by_pair))
    reorders = segments.counts(order[by_pair[pairs.is_repeat]], len(size))
    return pairs.lines, orders | {"size": size, "reorders": reorders}


@dataclass
class History:
    """Users are numbered from 0 here, as rows of `users`. A line is one item in one order."""

    users: Array
    orders: Columns  # user, order_number, day, dow, hour, size, reorders
    pairs: Pairs  # of lines with user, item, order_number, position

    @classmethod
    def of(cls, users: Array, lines: Columns, orders: Columns) -> Self:
        """From a shard's `history_lines` and `history_orders`. Its users are a range of numbers."""
        first = users[0] if len(users) else 0
        lines, orders = (rows | {"user": rows["user"] - first} for rows in (lines, orders))
        return cls(users, orders, Pairs(lines))

    def until(self, rows: Array, lengths: Array) -> History:
        """The first orders of some of the users."""
        length, renumbered = np.zeros((2, len(self.users)), np.int32)
        length[rows], renumbered[rows] = lengths, np.arange(len(rows))

        def cut(columns: Columns) -> Columns:
            kept = rows_of(columns, columns["order_number"] <= length[columns["user"]])
            return kept | {"user": renumbered[kept["user"]]}

        return History(self.users[rows], cut(self.orders), Pairs(cut(self.pairs.lines)))

    def in_layer(self, layer: Layer) -> History:
        lengths = history_lengths(self.orders, self.order_starts, layer)
        return self.until(np.arange(len(self.users)), lengths)

    @cached_property
    def order_starts(self) -> Array:
        return segments.starts_of(self.orders["user"], np.arange(len(self.users)))

    @cached_property
    def pair_starts(self) -> Array:
        return segments.starts_of(self.pairs.user, np.arange(len(self.users)))

    @cached_property
    def length(self) -> Array:
        return np.diff(self.order_starts).astype(np.int32)

    @cached_property
    def order_back(self) -> Array:
        """For each order: 1 if it is the user's latest, t1; 2 for t2; and so on."""
        return self.length[self.orders["user"]] + 1 - self.orders["order_number"]

    @cached_property
    def order_of_line(self) -> Array:
        lines = self.pairs.lines
        return self.order_starts[lines["user"]] + (lines["order_number"] - 1)

    @cached_property
    def back(self) -> Array:
        return self.order_back[self.order_of_line]

    def line(self, column: str) -> Array:
        """A column of the lines, or of each line's order."""
        if column not in self.pairs.lines:
            self.pairs.lines[column] = self.orders[column][self.order_of_line]
        return self.pairs.lines[column]

    @cached_property
    def gap_days(self) -> Array:
        """For each line: days since the user's previous purchase of the item, or NaN."""
        self.line("day")
        return self.pairs.since_previous("day")

    @cached_property
    def median_gap_days(self) -> Array:
        """For each pair."""
        return segments.median(self.gap_days, self.pairs.starts)

    @cached_property
    def gap_orders(self) -> Array:
        return self.pairs.since_previous("order_number")

    @cached_property
    def orders_to_next(self) -> Array:
        """For each line: orders until the user's next purchase of the item, or NaN."""
        return np.roll(self.gap_orders, -1)

    @cached_property
    def run(self) -> Array:
        """For each line: the consecutive orders, ending with its own, that hold the item."""
        return (
            segments.positions(np.append(np.flatnonzero(self.gap_orders != 1), len(self.back))) + 1
        )

    def at_last(self, line_values: Array) -> Array:
        """For each pair: the value of its latest line."""
        return line_values[self.pairs.starts[1:] - 1]

    def recent(self, values: Array, back: int) -> Array:
        """For each user: the value of their order t<back>, or NaN if there is none."""
        return segments.take(
            values, np.where(self.length >= back, self.order_starts[1:] - back, -1)
        )

    def per_user(self, order_values: Array) -> Array:
        return segments.total(order_values, self.order_starts)

    def per_order(self, line_marks: Array) -> Array:
        return segments.counts(self.order_of_line[line_marks], len(self.orders["user"]))

"""Groups purchases by user and item, which is where every method starts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of


def without_guests(purchases: Columns) -> Columns:
    return rows_of(purchases, slice(np.searchsorted(purchases["user"], np.int32(0)), None))


def decay_weight(age: Array, half_life: float) -> Array:
    """1 at age 0, and half as much with each further half-life."""
    # The floor keeps the processor out of its slow arithmetic for tiny numbers.
    return np.exp2(np.maximum(age.astype(np.float32) / np.float32(-half_life), -60))


def by_pair(lines: Columns) -> Pairs:
    """Within a pair, the lines stay in their order."""
    return Pairs(rows_of(lines, segments.order_by(lines["user"], lines["item"])))


@dataclass
class Pairs:
    """Lines sorted by user and item. A pair is one user's lines of one item."""

    lines: Columns

    @cached_property
    def starts(self) -> Array:
        return segments.run_starts(self.lines["user"], self.lines["item"])

    @cached_property
    def user(self) -> Array:
        return self.first("user")

    @cached_property
    def item(self) -> Array:
        return self.first("item")

    @cached_property
    def count(self) -> Array:
        return np.diff(self.starts).astype(np.int32)

    @cached_property
    def is_repeat(self) -> Array:
        """For each line: whether its pair has an earlier one."""
        repeat = np.ones(self.starts[-1], bool)
        repeat[self.starts[:-1]] = False
        return repeat

    def first(self, column: str) -> Array:
        return self.lines[column][self.starts[:-1]]

    def last(self, column: str) -> Array:
        return self.lines[column][self.starts[1:] - 1]

    def total(self, values: Array) -> Array:
        return segments.total(values, self.starts)

    def since_previous(self, column: str) -> Array:
        """For each line: the column's change since the pair's previous line, or NaN."""
        values = self.lines[column]
        return segments.only(self.is_repeat, values - np.roll(values, 1))

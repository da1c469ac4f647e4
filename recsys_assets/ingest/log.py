"""What every layout is read into, before it is cut into shards."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.facts import Facts


@dataclass
class Log:
    """`lines` has user, item and day. It may have units and price; with dates, second and order;
    without dates it has order_number and position, and `orders` is given."""

    lines: Columns
    users: pa.Table  # user_id, age, segment
    items: pa.Table  # item_id, item_name, category, department, family, listable
    facts: Facts
    orders: pa.Table | None = None


class Rows:
    """Columns from which rows are left out, each counted under the first reason that applies."""

    def __init__(self, columns: Columns, left_out: dict[str, int]) -> None:
        self.columns, self.left_out = columns, left_out

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def drop(self, reason: str, marked: Array) -> None:
        if count := int(np.count_nonzero(marked)):
            self.left_out[reason] = self.left_out.get(reason, 0) + count
            kept = ~marked
            for name, column in self.columns.items():
                self.columns[name] = column[kept]

    def renumber(self, name: str, keep: Array) -> None:
        """Close the gaps that the values outside `keep` leave. -1 stays -1."""
        if not keep.all():
            numbers = np.append(np.cumsum(keep, dtype=np.int32) - 1, np.int32(-1))
            self.columns[name] = segments.look_up(numbers, self.columns[name])


def occurs(codes: Array, size: int) -> Array:
    """Marks the numbers below `size` that are among the codes; -1 is ignored."""
    return segments.counts(codes, size) > 0

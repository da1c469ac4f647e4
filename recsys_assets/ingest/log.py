"""What every layout is read into, before it is cut into shards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.errors import InputError
from recsys_assets.facts import Facts
from recsys_assets.ingest.systems.system import Status

# What a column holds for a file that lacks it; -1 for the coded ones.
DEFAULTS = {"second": 0, "units": 1, "price": np.nan, "status": Status.SALE}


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

    def get(self, name: str, otherwise: int = -1) -> Array:
        """A column that not every log has. Its stand-in takes no memory."""
        return self[name] if name in self else np.broadcast_to(np.int8(otherwise), len(self))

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


def concatenate(parts: Sequence[Columns]) -> Columns:
    """Empties the parts as it goes, so that the log is never held twice."""
    sizes = [len(next(iter(part.values()))) for part in parts]
    kinds = {name: column.dtype for part in parts for name, column in part.items()}
    united = {}
    for name, kind in kinds.items():
        pieces = [
            part.pop(name) if name in part else np.full(size, DEFAULTS.get(name, -1), kind)
            for part, size in zip(parts, sizes, strict=True)
        ]
        united[name] = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    return united


def require_purchases(rows: Rows, facts: Facts) -> None:
    if not len(rows):
        reasons = "".join(f" {count:,} left out: {why}." for why, count in facts.left_out.items())
        names = ", ".join(file.name for file in facts.files[:5])
        raise InputError(f"There are no purchases in {names}.{reasons} Export the orders again.")


def occurs(codes: Array, size: int) -> Array:
    """Marks the numbers below `size` that are among the codes; -1 is ignored."""
    return segments.counts(codes, size) > 0

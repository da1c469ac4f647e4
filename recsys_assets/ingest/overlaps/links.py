"""Among hundreds of exports, finds the few that have anything in common with a given one."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.ingest.overlaps.export import products
from recsys_assets.ingest.rows import Rows


def link_keys(rows: Rows, by_order: Array, by_day: Array) -> Array:
    """Two exports that have the same order, customer's row or whole day share one of these keys.
    The same thing a day later has the next number."""
    day, keys = rows["day"].astype(np.uint64), []
    if by_order.any():
        keys.append(hash_rows(rows["order"][by_order]) + day[by_order])
    if by_day.any():
        lines = hash_rows(rows.get("user")[by_day], products(rows)[by_day])
        days, at = np.unique(day[by_day], return_inverse=True)
        whole_days = days.copy()
        np.add.at(whole_days, at, hash_rows(lines, rows.get("units")[by_day]))
        keys += [(lines + day[by_day])[rows.get("user")[by_day] >= 0], whole_days]
    return np.unique(np.concatenate([day[:0], *keys]))


class Links:
    """Which export holds which keys. Runs of sorted keys merge as they grow, so adding is cheap."""

    def __init__(self) -> None:
        self.runs: list[tuple[Array, Array]] = []

    def add(self, keys: Array, export: int) -> None:
        if not len(keys):
            return
        holders = np.full(len(keys), export, np.int32)
        while self.runs and len(self.runs[-1][0]) <= 2 * len(keys):
            earlier_keys, earlier_holders = self.runs.pop()
            keys, holders = np.append(earlier_keys, keys), np.append(earlier_holders, holders)
        order = np.argsort(keys, kind="stable")
        self.runs.append((keys[order], holders[order]))

    def holders(self, keys: Array) -> set[int]:
        """Of these keys or their neighbours, since another time zone may mean another day."""
        found: set[int] = set()
        for held, holders in self.runs:
            starts, ends = np.searchsorted(held, keys - 1), np.searchsorted(held, keys + 1, "right")
            sizes = ends - starts
            if sizes.any():
                rows = np.repeat(starts, sizes) + segments.positions(
                    segments.starts_from_sizes(sizes)
                )
                found.update(np.unique(holders[rows]).tolist())
        return found

"""Goes through the exports from the latest back, and marks what each one loses to a later one."""

from collections.abc import Iterator, Sequence

import numpy as np

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.errors import InputError
from recsys_assets.ingest.files import names
from recsys_assets.ingest.log import Rows, occurs
from recsys_assets.ingest.overlaps import by_day, by_order
from recsys_assets.ingest.overlaps.export import Export, UndecidedError, products
from recsys_assets.ingest.overlaps.links import Links, link_keys
from recsys_assets.ingest.sheets.dates import NO_DAY
from recsys_assets.ingest.sheets.sheet import plain
from recsys_assets.ingest.systems.system import Status

SUPERSEDED = "replaced by a later export"
FEW = 12  # so many exports can each be compared with every other
KEPT_ROWS = 100_000  # smaller exports stay in memory between comparisons


class Overlaps:
    """`shared_orders` marks the order ids that more than one export has."""

    def __init__(
        self, exports: Sequence[Export], shared_orders: Array, today: int, choice: str | None
    ) -> None:
        def lateness(export: Export) -> tuple[int, list[str | int]]:
            return export.days[export.days <= today].max(initial=0), names.in_order(export.name)

        self.ranked = sorted(exports, key=lateness)
        self.shared_orders, self.choice = np.append(shared_orders, False), choice
        days, holders = np.unique(
            np.concatenate([each.days for each in exports]), return_counts=True
        )
        self.shared_days = days[holders > 1]
        # Ids of one kind settle it alone. Ids under different names may be different kinds.
        self.ids_suffice = len(set(map(_order_column, exports))) == 1
        self.may_overlap = bool(len(self.shared_days) or shared_orders.any())
        self.links = Links()
        self.winners: list[Export] = []  # the latest first
        self.spans = np.empty((len(exports), 2), np.int64)  # the winners' first and last days
        self.voided: dict[Export, Array] = {}  # the lines that replaced rows have as void

    def resolve(self) -> list[Export]:
        """The exports that are not wholly superseded, the oldest first."""
        for older in reversed(self.ranked):
            keys = self._link_keys(older)
            for later in self._rivals(older, keys):
                self._hold_against(older, later)
            is_superseded = False
            if older.replaced is not None:
                self._note_voids(older, older.replaced)
                is_superseded = bool(older.replaced[older.rows["day"] != NO_DAY].all())
                if is_superseded or len(older.replaced) > KEPT_ROWS:
                    older.forget_rows()
            if not is_superseded:
                self.links.add(keys, len(self.winners))
                self.spans[len(self.winners)] = older.days[[0, -1]] if len(older.days) else NO_DAY
                self.winners.append(older)
        return self.winners[::-1]

    def carry_voids(self, rows: Rows) -> set[Export]:
        """A void status beats a sale, whichever file is later. Returns the exports that say so."""
        if not self.voided:
            return set()
        keys = _line_keys(rows)
        status = rows.columns.setdefault("status", np.zeros(len(rows), np.int8))
        sold = keys[status != Status.VOID]
        status[np.isin(keys, np.concatenate(list(self.voided.values())))] = Status.VOID
        return {export for export, voided in self.voided.items() if np.isin(voided, sold).any()}

    def _link_keys(self, export: Export) -> Array:
        if len(self.ranked) <= FEW or not self.may_overlap:
            return np.empty(0, np.uint64)
        rows = export.rows
        by_id = self.shared_orders[rows["order"]] if "order" in rows else np.zeros(len(rows), bool)
        without = rows["order"] < 0 if "order" in rows and self.ids_suffice else True
        return link_keys(rows, by_id, without & np.isin(rows["day"], self.shared_days))

    def _rivals(self, older: Export, keys: Array) -> list[Export]:
        """The later exports that may hold its rows, the nearest first."""
        if not len(older.days):
            return []
        if len(self.ranked) <= FEW:
            return [export for export in reversed(self.winners) if len(export.days)]
        # One that starts on this one's last day may share only a part of it, and no customer.
        first, last = self.spans[: len(self.winners)].T
        meeting = np.flatnonzero((first == older.days[-1]) & (last > first))
        linked = self.links.holders(keys).union(meeting.tolist())
        return [self.winners[at] for at in sorted(linked, reverse=True)]

    def _hold_against(self, older: Export, later: Export) -> None:
        try:
            replaced = np.concatenate([np.empty(0, np.intp), *self._compare(older, later)])
        except UndecidedError as doubt:
            raise InputError(
                f"{older.name} and {later.name} fit two readings: {doubt}. Say which in "
                'recsys.toml:\n  overlap = "add"      # all rows count, as of tills or parts\n'
                f'  overlap = "replace"  # the later file wins, here {later.name}'
            ) from None
        if len(replaced):
            if older.replaced is None:
                older.replaced = np.zeros(len(older.rows), bool)
            older.replaced[replaced] = True
            older.replaced_by.append(later)

    def _compare(self, older: Export, later: Export) -> Iterator[Array]:
        start, end = max(older.days[0], later.days[0]), min(older.days[-1], later.days[-1])
        if start > end and not self.shared_orders.any():
            return

        def near(rows: Rows) -> Array:
            return (rows["day"] >= start - 1) & (rows["day"] <= end + 1)

        old = older.rows
        if older.replaced is not None and start <= end and older.replaced[near(old)].all():
            return
        new = later.rows
        marks = near(old), near(new)
        if "order" in old and "order" in new:
            size = len(self.shared_orders)
            shared = occurs(old["order"], size) & occurs(new["order"], size)
            if shared.any():
                by_id = [shared[rows["order"]] & (rows["day"] != NO_DAY) for rows in (old, new)]
                if by_id[0].any() and by_id[1].any():
                    yield by_order.replaced_rows(older, later, (by_id[0], by_id[1]), self.choice)
            if shared.any() or _order_column(older) == _order_column(later):
                marks = marks[0] & (old["order"] < 0), marks[1] & (new["order"] < 0)
        if start <= end and marks[0].any() and marks[1].any():
            yield by_day.replaced_rows(older, later, marks, self.choice)

    def _note_voids(self, export: Export, replaced: Array) -> None:
        rows = export.rows
        if "status" in rows and "order" in rows and (void := rows["status"] == Status.VOID).any():
            keys = _line_keys(rows)
            self.voided[export] = np.setdiff1d(
                keys[void & replaced & (rows["order"] >= 0)], keys[~void]
            )


def _order_column(export: Export) -> str:
    return plain(export.sheets[0].columns.get("order", ""))


def _line_keys(rows: Rows) -> Array:
    return hash_rows(rows.get("order"), rows.get("user"), products(rows), rows.get("units", 1) < 0)

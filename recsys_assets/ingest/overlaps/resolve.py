"""Goes through the exports from the latest back, and marks what each one loses to a later one."""

from collections.abc import Iterator, Sequence

import numpy as np

from recsys_assets.compute.kernel import Array
from recsys_assets.errors import InputError
from recsys_assets.ingest.files import names
from recsys_assets.ingest.overlaps import by_day, by_order
from recsys_assets.ingest.overlaps.export import Export, Match, UndecidedError
from recsys_assets.ingest.overlaps.links import Links, link_keys
from recsys_assets.ingest.rows import Rows, occurs
from recsys_assets.ingest.sheets.dates import NO_DAY
from recsys_assets.ingest.sheets.sheet import plain
from recsys_assets.ingest.systems.system import Status

SUPERSEDED = "replaced by a later export"
FEW = 12  # so many exports can each be compared with every other
STRAY_GAP_DAYS = 30
KEPT_ROWS = 100_000  # smaller exports stay in memory between comparisons


class Overlaps:
    """`shared_orders` marks the order ids that more than one export has."""

    def __init__(
        self, exports: Sequence[Export], shared_orders: Array, today: int, choice: str | None
    ) -> None:
        def lateness(export: Export) -> tuple[int, list[str | int]]:
            return _last_usual_day(export.days[export.days <= today]), names.in_order(export.name)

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

    def resolve(self) -> list[Export]:
        """The exports that are not wholly superseded, the oldest first."""
        for older in reversed(self.ranked):
            keys = self._link_keys(older)
            for later in self._rivals(older, keys):
                self._hold_against(older, later)
            is_superseded = False
            if older.replaced is not None:
                is_superseded = bool(older.replaced[older.rows["day"] != NO_DAY].all())
                if is_superseded or len(older.replaced) > KEPT_ROWS:
                    older.forget_rows()
            if not is_superseded:
                self.links.add(keys, len(self.winners))
                self.spans[len(self.winners)] = older.days[[0, -1]] if len(older.days) else NO_DAY
                self.winners.append(older)
        return self.winners[::-1]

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
            matches = list(self._compare(older, later))
        except UndecidedError as doubt:
            raise InputError(
                f"{older.name} and {later.name} fit two readings: {doubt}. Say which in "
                'recsys.toml:\n  overlap = "add"      # all rows count, as of tills or parts\n'
                f'  overlap = "replace"  # the later file wins, here {later.name}'
            ) from None
        for replaced, voided in matches:
            if len(replaced):
                older.replaced = _marked(older.replaced, replaced, len(older.rows))
                older.replaced_by.append(later)
            if len(voided):  # a void status beats a sale, whichever file is later
                later.voided, older.is_needed = _marked(later.voided, voided, len(later.rows)), True

    def _compare(self, older: Export, later: Export) -> Iterator[Match]:
        start, end = max(older.days[0], later.days[0]), min(older.days[-1], later.days[-1])
        if start > end and not self.shared_orders.any():
            return

        def near(rows: Rows) -> Array:
            return (rows["day"] >= start - 1) & (rows["day"] <= end + 1)

        old = older.rows
        if older.replaced is not None and start <= end:
            is_open = ~older.replaced | (old.get("status") == Status.VOID)
            if not is_open[near(old)].any():
                return
        new = later.rows
        marks = near(old), near(new)
        if "order" in old and "order" in new:
            size = len(self.shared_orders)
            shared = occurs(old["order"], size) & occurs(new["order"], size)
            if shared.any():
                by_id = [shared[rows["order"]] & (rows["day"] != NO_DAY) for rows in (old, new)]
                if by_id[0].any() and by_id[1].any():
                    yield by_order.match(older, later, (by_id[0], by_id[1]), self.choice)
            if shared.any() or _order_column(older) == _order_column(later):
                marks = marks[0] & (old["order"] < 0), marks[1] & (new["order"] < 0)
        if start <= end and marks[0].any() and marks[1].any():
            yield by_day.match(older, later, marks, self.choice)


def _order_column(export: Export) -> str:
    return plain(export.sheets[0].columns.get("order", ""))


def _marked(marks: Array | None, rows: Array, size: int) -> Array:
    marks = np.zeros(size, bool) if marks is None else marks
    marks[rows] = True
    return marks


def _last_usual_day(days: Array) -> int:
    """A mistyped date must not make an old export the later one."""
    gaps = np.diff(days)
    is_stray = len(gaps) > 1 and gaps[-1] > max(10 * np.median(gaps[:-1]), STRAY_GAP_DAYS)
    return days[: len(days) - is_stray].max(initial=0)

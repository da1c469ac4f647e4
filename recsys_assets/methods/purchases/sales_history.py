"""Every item's sales over any span of days, from `daily_sales`."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns


class SalesHistory:
    def __init__(self, sales: Columns, items: int) -> None:
        self.sales, self.items = sales, items
        self._days = segments.floats(sales["day"])
        self._running = {
            name: np.concatenate([[0], np.cumsum(values, dtype=float)])
            for name, values in sales.items()
            if name not in ("item", "day")
        }
        self._bounds = segments.starts_of(sales["item"], np.arange(items))
        self.starts = self._bounds[:-1]

    def ends(self, day: int) -> Array:
        """For each item: the row after its last sale up to and including the day."""
        return self._after(np.arange(self.items), np.full(self.items, day))

    def _after(self, item: Array, day: Array) -> Array:
        return segments.after(self._bounds, self.sales["day"], item, day).astype(np.intp)

    def between(self, column: str, starts: Array, ends: Array) -> Array:
        return self._running[column][ends] - self._running[column][starts]

    def last_days(self, column: str, day: int, days: int) -> Array:
        return self.between(column, self.ends(day - days), self.ends(day))

    def weekly(
        self, column: str, day: int | Array, weeks: int, items: Array | None = None
    ) -> Array:
        """Weeks by items, from the week that ends on the day, or on each item's, backwards."""
        items = np.arange(self.items) if items is None else items
        days = np.broadcast_to(day, len(items))[:, None] - 7 * np.arange(weeks, -1, -1)
        rows = self._after(np.repeat(items, weeks + 1), days.ravel())
        running = self._running[column][rows].reshape(days.shape)
        return np.ascontiguousarray(np.diff(running).T[::-1])

    def price(self, starts: Array, ends: Array) -> Array:
        return segments.ratio(
            self.between("price_sum", starts, ends), self.between("priced", starts, ends)
        )

    def ages(self, day: int) -> tuple[Array, Array]:
        """Days since each item's first sale and since its last; NaN if it had none by then."""
        ends = self.ends(day)
        first, last = (np.where(ends > self.starts, row, -1) for row in (self.starts, ends - 1))
        return day - segments.take(self._days, first), day - segments.take(self._days, last)

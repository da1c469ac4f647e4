"""A stray row never moves the last day, which every list and forecast starts from."""

from collections.abc import Mapping

import numpy as np

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.facts import to_date
from recsys_assets.ingest.log import Rows, occurs
from recsys_assets.ingest.sheets.dates import Moments
from recsys_assets.ingest.sheets.sheet import Sheet

MOST_ORDERS = 3  # any more after a gap, and the shop has opened again
LONG_GAP_DAYS, LEAST_DAYS = 120, 7
BUSY_DAY = 20  # rows


def drop_misdated(rows: Rows, moments: Mapping[Sheet, Moments], today: int) -> list[str]:
    """Returns warnings."""
    warnings = []

    def drop(reason: str, marked: Array) -> None:
        if marked.any():
            place = _place_of(rows["day"][marked].min(), moments)
            warnings.append(f"Left out {marked.sum():,} row(s) {reason}, the first at {place}.")
            rows.drop(reason, marked)

    drop("dated after today", rows["day"] > today)
    if len(rows) and (day := _last_real_day(rows)) is not None:
        drop("dated long after all others", rows["day"] > day)
    return warnings


def _last_real_day(rows: Rows) -> int | None:
    """The day before a gap that is unusual for this shop, and that only a few orders follow."""
    first = rows["day"].min()
    days = first + np.flatnonzero(occurs(rows["day"] - first, rows["day"].max() - first + 1))
    gaps, usual_rows = np.diff(days), len(rows) / len(days)
    for at in range(max(len(gaps) - MOST_ORDERS, 1), len(gaps)):
        gap, earlier = gaps[at], gaps[:at]
        is_long = gap >= LONG_GAP_DAYS and gap > 10 * np.median(earlier)
        usual_gap = np.quantile(earlier, 0.95)
        is_unusual = at >= LEAST_DAYS and gap > usual_gap * (1 if usual_rows >= BUSY_DAY else 2)
        if not (is_long or is_unusual):
            continue
        late = np.flatnonzero(rows["day"] > days[at])
        orders, late_days = _orders(rows, late), len(gaps) - at
        is_thin = is_long or orders == late_days or 2 * len(late) <= usual_rows * late_days
        # Sales on days that follow each other are a new start, however few.
        is_scattered = is_long or (gaps[at + 1 :] > usual_gap).all() or 10 * len(late) <= usual_rows
        if (
            orders <= MOST_ORDERS
            and 10 * len(late) <= max(len(rows), 10)
            and is_thin
            and is_scattered
        ):
            return int(days[at])
    return None


def _orders(rows: Rows, at: Array) -> int:
    """Without a customer or an order id, each row counts as one."""
    user, order = rows.get("user")[at], rows.get("order")[at]
    alone = np.where((user < 0) & (order < 0), at, -1)
    return len(np.unique(hash_rows(user, order, rows["day"][at], alone)))


def _place_of(day: int, moments: Mapping[Sheet, Moments]) -> str:
    sheet = next(sheet for sheet in moments if day in moments[sheet].day)
    line = sheet.first_row + sheet.per_row("date", moments[sheet].day == day).argmax()
    return f"{sheet.name}, line {line} ({to_date(day)})"

"""A stray row never moves the last day, which every list and forecast starts from."""

from collections.abc import Mapping

import numpy as np

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.facts import to_date
from recsys_assets.ingest.log import Rows, occurs
from recsys_assets.ingest.sheets.dates import Moments
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.systems.system import Status

MOST_ORDERS, MOST_ROWS = 4, 30  # any more after a gap, and the shop has opened again
LONG_GAP_DAYS, LEAST_DAYS = 60, 7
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
    # A return may well come weeks after the last sale.
    is_sale = (rows.get("units", 1) > 0) & (rows.get("status") < Status.NO_SALE)
    if is_sale.any() and (day := _last_real_day(rows, is_sale)) is not None:
        drop("dated long after all others", (rows["day"] > day) & is_sale)
    return warnings


def _last_real_day(rows: Rows, is_sale: Array) -> int | None:
    """The day before a gap that is unusual for this shop, and that only a few orders follow."""
    day = rows["day"] if is_sale.all() else rows["day"][is_sale]
    days = day.min() + np.flatnonzero(occurs(day - day.min(), np.ptp(day) + 1))
    is_weekly = len(days) > 1 and not (np.diff(days) % 7).any()  # totals, which have gaps
    gaps, usual_rows = np.diff(days), len(day) / len(days)
    for at in range(max(len(gaps) - MOST_ORDERS, 0), len(gaps)):
        earlier = gaps[:at][gaps[:at] < LONG_GAP_DAYS] if at >= LEAST_DAYS else gaps[:at]
        typical, usual = np.quantile(earlier if len(earlier) else 1, [0.5, 0.95], method="higher")
        is_long = gaps[at] >= LONG_GAP_DAYS and gaps[at] > 10 * typical
        is_unusual = len(earlier) >= LEAST_DAYS and gaps[at] > usual * (
            1 if usual_rows >= BUSY_DAY else 2
        )
        if not (is_long or (is_unusual and not is_weekly)):
            continue
        late = np.flatnonzero((rows["day"] > days[at]) & is_sale)
        orders, late_days = _orders(rows, late, lump_guests=is_long), len(gaps) - at
        is_few = orders <= MOST_ORDERS and len(late) * (5 if orders == 1 else 10) <= max(
            len(day), 5 * (at > 0)
        )
        # After a shorter gap, a usual day's sales, or sales on days running, are a new start.
        is_thin = orders == late_days or 2 * len(late) <= usual_rows * late_days
        is_scattered = (gaps[at + 1 :] > usual).all() or 10 * len(late) <= usual_rows
        if is_few and (len(late) <= MOST_ROWS if is_long else is_thin and is_scattered):
            return int(days[at])
    return None


def _orders(rows: Rows, at: Array, lump_guests: bool) -> int:
    """Without a customer or an order id, each row counts as one, or else each day's rows."""
    user, order = rows.get("user")[at], rows.get("order")[at]
    alone = np.where((user < 0) & (order < 0) & (not lump_guests), at, -1)
    return len(np.unique(hash_rows(user, order, rows["day"][at], alone)))


def _place_of(day: int, moments: Mapping[Sheet, Moments]) -> str:
    sheet = next(sheet for sheet in moments if day in moments[sheet].day)
    line = sheet.first_row + sheet.per_row("date", moments[sheet].day == day).argmax()
    return f"{sheet.name}, line {line} ({to_date(day)})"

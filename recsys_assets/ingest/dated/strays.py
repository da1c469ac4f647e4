"""A stray row never moves the last day, which every list and forecast starts from."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.facts import to_date
from recsys_assets.ingest.rows import Pieces, Rows
from recsys_assets.ingest.sheets.dates import Moments
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.summary import Summary
from recsys_assets.ingest.systems.system import Status

MOST_ORDERS, MOST_ROWS = 4, 30  # any more after a gap, and the shop has opened again
LONG_GAP_DAYS, LEAST_DAYS = 60, 7
BUSY_DAY = 20  # rows


def drop_misdated(
    log: Pieces, moments: Mapping[Sheet, Moments], today: int, summary: Summary
) -> list[str]:
    """Returns warnings."""
    warnings = []

    def drop(reason: str, mark: Callable[[Rows], Array]) -> None:
        summary.needs_every_row()  # the next days may show that they were no strays
        days = log.where(mark)["day"]
        place = _place_of(days.min(), moments)
        warnings.append(f"Left out {len(days):,} row(s) {reason}, the first at {place}.")
        log.drop(reason, mark)

    if log.any(lambda rows: rows["day"] > today):
        drop("dated after today", lambda rows: rows["day"] > today)
    sales = summary.by_day("sales", log, lambda rows: rows["day"][_is_sale(rows)])
    summary.require(sales.index.max() <= today)
    if len(sales) and (day := _last_real_day(sales, partial(summary.rows_since, log))) is not None:
        drop("dated long after all others", lambda rows: (rows["day"] > day) & _is_sale(rows))
    return warnings


def _is_sale(rows: Rows) -> Array:
    """A return may well come weeks after the last sale."""
    return (rows.get("units", 1) > 0) & (rows.get("status") < Status.NO_SALE)


def _last_real_day(sales: pd.Series, rows_since: Callable[[int], Rows]) -> int | None:
    """The day before a gap that is unusual for this shop, and that only a few orders follow."""
    days = sales.index.to_numpy()
    is_weekly = len(days) > 1 and not (np.diff(days) % 7).any()  # totals, which have gaps
    gaps, usual_rows = np.diff(days), sales.mean()
    for at in range(max(len(gaps) - MOST_ORDERS, 0), len(gaps)):
        earlier = gaps[:at][gaps[:at] < LONG_GAP_DAYS] if at >= LEAST_DAYS else gaps[:at]
        typical, usual = np.quantile(earlier if len(earlier) else 1, [0.5, 0.95], method="higher")
        is_long = gaps[at] >= LONG_GAP_DAYS and gaps[at] > 10 * typical
        is_unusual = len(earlier) >= LEAST_DAYS and gaps[at] > usual * (
            1 if usual_rows >= BUSY_DAY else 2
        )
        if not (is_long or (is_unusual and not is_weekly)):
            continue
        late = np.flatnonzero(_is_sale(rows := rows_since(days[at + 1])))
        orders, late_days = _orders(rows, late, lump_guests=is_long), len(gaps) - at
        is_few = orders <= MOST_ORDERS and len(late) * (5 if orders == 1 else 10) <= max(
            sales.sum(), 5 * (at > 0)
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

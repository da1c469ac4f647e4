"""A basket assumes that the user orders. This says how likely that is to be soon."""

from typing import Any

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of

STATUSES = ("lapsed", "one order", "due", "not due")
DUE_WITHIN_DAYS = 7
LAPSED_AFTER_GAPS, LAPSED_AFTER_DAYS, NEWCOMER_DAYS = 3, 28, 90


def visit_rhythm(orders: Columns, last_day: int) -> dict[str, Any]:
    """Several orders on one day are one visit."""
    visits = rows_of(
        orders, ~orders["is_target"] & segments.is_first(orders["user"], orders["day"])
    )
    user, day = visits["user"], visits["day"]
    starts = segments.run_starts(user)
    gap = segments.median(segments.only(~segments.is_first(user), day - np.roll(day, 1)), starts)
    latest = day[starts[1:] - 1]
    away = last_day - latest
    patience = np.where(
        np.isnan(gap), NEWCOMER_DAYS, np.maximum(LAPSED_AFTER_GAPS * gap, LAPSED_AFTER_DAYS)
    )
    status = np.select(
        [away > patience, np.isnan(gap), away + DUE_WITHIN_DAYS >= gap], [0, 1, 2], 3
    )
    return {
        "user": user[starts[:-1]],
        "last_order_date": pa.array(latest, pa.date32()),
        "usual_gap_days": pa.array(gap, from_pandas=True),
        "status": pa.array(STATUSES).take(status),
    }

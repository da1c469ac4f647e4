"""The model's numbers in a shopkeeper's terms: a date, a status and a segment."""

from typing import Any

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array
from recsys_assets.methods.customers.model import (
    QUARTER,
    WEEK,
    CustomerModel,
    Snapshot,
    Target,
    targets_for,
)
from recsys_assets.methods.customers.visits import Visits

STATUSES = ("lapsed", "one order", "due", "not due")
SEGMENTS = ("at risk", "lost", "new", "loyal")
# A customer is slipping after so many days away, if less than this share of their gaps is longer.
SLIPPING = {7: 0.002, 14: 0.1}
WORTH_WINNING_BACK = 0.25  # the chance of an order within a quarter
NEW_DAYS, HARDLY = 30, 0.02


def outlook(
    visits: Visits, model: CustomerModel, chance_days: int, value_days: int
) -> dict[str, Any]:
    snapshot, order_value = Snapshot(visits, model.formulas), model.formulas.order_value
    said = model.predict(snapshot, targets_for(chance_days, value_days, order_value > 0))
    chances = _in_step({t.days: said[t] for t in said if t.kind == "chance"}, chance_days)
    orders = said[Target("orders", value_days)]
    direct = said.get(Target("spend", value_days), np.nan)
    spend = (direct + orders * snapshot.relative_value) / 2 * order_value  # better than either
    least = np.max([chances[days] * (days <= value_days) for days in chances], axis=0)
    raised = np.maximum(segments.ratio(least, orders, 1), 1)  # a chance of an order implies as many
    orders, spend = orders * raised, spend * raised
    status, segment = _standing(snapshot, chances)
    next_day = visits.day + _wait(snapshot, chances)
    digits = 2 if order_value >= 1 else 4
    return {
        "user": visits.users,
        "order_probability": chances[chance_days].astype(float).round(4),
        "expected_orders": orders.astype(float).round(3),
        "expected_spend": spend.astype(float).round(digits),
        "next_order_day": np.where(segment == SEGMENTS.index("lost"), np.nan, next_day),
        "customer_segment": pa.array(SEGMENTS).take(segment),
        "status": pa.array(STATUSES).take(status),
        "visits": visits.count,
        "spend": visits.spend.astype(float).round(digits),
        "first_order_date": pa.array(visits.day - visits.tenure, pa.date32()),
        "last_order_date": pa.array(visits.day - visits.away, pa.date32()),
        "usual_gap_days": segments.median(visits.gaps, visits.starts),
    }


def _in_step(chances: dict[int, Array], chance_days: int) -> dict[int, Array]:
    """Each horizon has its own trees, but a longer one cannot have the smaller chance."""
    return {
        days: (np.minimum if days < chance_days else np.maximum)(chance, chances[chance_days])
        for days, chance in chances.items()
    }


def _wait(snapshot: Snapshot, chances: dict[int, Array]) -> Array:
    """By their rhythm, on the right side of a week. NaN if the model expects no order by then."""
    wait = snapshot.rhythm.wait.round()
    wait = np.where(chances[WEEK] >= 0.5, np.minimum(wait, WEEK), np.maximum(wait, WEEK + 1))
    return segments.only((wait > QUARTER) | (chances[QUARTER] >= HARDLY), wait)


def _standing(snapshot: Snapshot, chances: dict[int, Array]) -> tuple[Array, Array]:
    """Each user's place in STATUSES and in SEGMENTS."""
    visits, formulas = snapshot.visits, snapshot.formulas
    is_slipping = np.any(
        [
            (visits.away > days) & (snapshot.rhythm.longer_gaps < share)
            for days, share in SLIPPING.items()
        ],
        axis=0,
    )
    has_lapsed, has_one = is_slipping & (chances[QUARTER] < 0.5), visits.count == 1
    is_due = chances[WEEK] >= formulas.high_week_chance
    value = visits.spend if formulas.order_value else visits.count
    is_valuable = (value >= formulas.high_value) & ~has_one
    may_return = (visits.away <= QUARTER) | (chances[QUARTER] >= WORTH_WINNING_BACK)
    is_just_late = (chances[WEEK] >= 0.5) & (snapshot.rhythm.longer_gaps >= min(SLIPPING.values()))
    is_at_risk = is_valuable & is_slipping & may_return & ~is_just_late
    is_new = has_one | (visits.tenure < NEW_DAYS)
    return (
        np.select([has_lapsed, has_one, is_due], [0, 1, 2], 3),
        np.select([is_at_risk, has_lapsed, is_new], [0, 1, 2], 3),
    )

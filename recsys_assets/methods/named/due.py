"""Which of a user's own items are due to be bought again."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Columns
from recsys_assets.methods.lists.reasons import Reason
from recsys_assets.methods.ranking.interests import Interests

DEFAULT_GAP_DAYS, READING_DAYS = 30, 2  # a list is read a little after it is made
DUE_FROM, FADING_FROM = 0.7, 2  # in usual gaps
LEAST_WAIT_DAYS = 2
# An item that is bought again far less than the shop's others, such as a machine, is never due.
ONE_OFF, LEAST_REPEAT_RATE = 0.25, 0.005


def due_items(users: Interests) -> Columns:
    """Each pair, scored from 0 to 1: by how likely it is to be bought again at all, and by how
    much of its usual gap has passed. The score rises to the gap's end, and fades long after."""
    pairs, signals = users.histories.pairs, users.shop.signals
    own = segments.summary(np.log1p(pairs.since_previous("day")), pairs.starts)
    of_item = np.nan_to_num(signals["item_usual_gap"], nan=np.log1p(DEFAULT_GAP_DAYS))[pairs.item]
    repeats, wait = pairs.count - 1, pairs.last("age")
    gap = np.expm1((np.nan_to_num(own.sum) + 0.5 * of_item) / (repeats + 0.5))
    passed = (wait + READING_DAYS) / gap
    timing = np.minimum(passed, 1) ** 3 / np.maximum(passed / FADING_FROM, 1) ** 2
    timing *= np.where(wait < LEAST_WAIT_DAYS, 0.01, 1)
    recent = users.histories.decayed(120)
    habit = (recent * repeats / pairs.count + signals["item_repeat_rate"][pairs.item]) / (
        recent + 3
    )
    is_due = (passed >= DUE_FROM) & (wait >= LEAST_WAIT_DAYS) & (repeats > 0)
    reason = np.where(is_due, Reason.DUE, Reason.BOUGHT).astype(np.int8)
    on_sale = np.where(signals["item_sales_91"][pairs.item] > 0, 1, 0.1)
    scored = {
        "user": pairs.user,
        "item": pairs.item,
        "score": habit * timing * on_sale,
        "reason": reason,
    }
    rate, sold = np.nan_to_num(signals["item_repeat_rate"]), signals["item_sales_ever"]
    is_one_off = rate <= max(ONE_OFF * np.dot(rate, sold) / max(sold.sum(), 1), LEAST_REPEAT_RATE)
    return segments.rows_of(scored, (repeats > 0) | ~is_one_off[pairs.item])

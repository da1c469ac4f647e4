"""How much of each kind of season comes again, judged on the shop's own past."""

import numpy as np

from recsys_assets.methods.demand.examples import Examples
from recsys_assets.methods.demand.seasons import DORMANT, DRIFT, NOISE

# The trust before the shop's own years have shown it, and how much evidence that counts as.
USUAL_TRUST, PRIOR_EVIDENCE, PRIOR_WEEKS = 0.85, 100, 4


def trust_in_seasons(past: Examples) -> dict[str, float]:
    """By least squares. Fashion's items never come again, and a gift shop's do."""
    rows = past.rows
    if not rows.seasons or not len(past.week):
        return {}
    added = np.stack(list(rows.seasons.values()), 1) * rows.factor[:, None]
    size = rows.level * rows.factor + np.abs(added).sum(axis=1) + 1
    weighted = added.T / (size * (NOISE + DRIFT * size))
    # A week's rows are one event, which may only have come a few days late. So a group's prior
    # counts as several weeks, and dormant items are forgiven one week, but hardly a second.
    by_week = np.stack([np.bincount(past.week, each) for each in weighted * added.T])
    is_of_group = np.array([not name.startswith("item") for name in rows.seasons])
    pull = PRIOR_EVIDENCE + PRIOR_WEEKS * by_week.max(axis=1) * is_of_group
    dormant = list(rows.seasons).index(DORMANT)
    weighted[dormant, past.week == by_week[dormant].argmax()] = 0
    pull[dormant] /= 10
    excess = weighted @ (past.actual - rows.level * rows.factor)
    trust = np.linalg.solve(weighted @ added + np.diag(pull), excess + pull * USUAL_TRUST)
    return dict(zip(rows.seasons, np.clip(trust, 0, 1).tolist(), strict=True))

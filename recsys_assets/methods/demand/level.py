"""A series' level: its usual units a week, from the latest weeks more than the earlier."""

from functools import cache

import numpy as np

from recsys_assets.compute.kernel import Array

YEAR = 52
HALF_LIVES = (1.5, 4, 12)  # weeks


@cache
def level_weights(weeks: int) -> Array:
    """Weeks by half-lives, the oldest week first. Each column of a long history sums to 1."""
    decay = 0.5 ** (1 / np.array(HALF_LIVES))
    return ((1 - decay) * decay ** np.arange(weeks)[::-1, None]).astype(np.float32)

"""What the model learns from: series at past origins, and what they sold in a later week."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import draw, hash_rows
from recsys_assets.compute.threads import thread_map
from recsys_assets.methods.demand.history import LEAST_ON_SALE
from recsys_assets.methods.demand.signals import Rows, Signals

MOST_ORIGINS, WARM_UP_WEEKS = 104, 3
ORIGIN_HALF_LIFE = 26  # weeks; later origins give more rows
MOST_ROWS = 250_000
SILENT_WORTH = 0.02  # in purchases a week, so that series without recent sales are drawn too
FARTHEST, SHARE_FARTHER = 12, 0.4  # weeks ahead, and the series that also train on one of those
HELD_OUT, BLOCK_WEEKS = 0.15, 8  # neighbouring origins are alike, so they are held out together


@dataclass
class Examples:
    rows: Rows
    actual: Array
    first: Array  # the row of the same series and origin that is about the very next week
    is_held_out: Array
    week: Array


def origins_before(until: int) -> Array:
    return np.arange(until - 2, WARM_UP_WEEKS - 1, -1)[:MOST_ORIGINS]


def draw_examples(signals: Signals, until: int, seed: int) -> Examples:
    origins = origins_before(until)
    budgets = 0.5 ** (np.arange(len(origins)) / ORIGIN_HALF_LIFE)
    budgets *= MOST_ROWS / (1 + SHARE_FARTHER) / budgets.sum()
    parts = thread_map(
        lambda at: _at_origin(signals, origins[at], until, budgets[at], seed), range(len(origins))
    )
    offset = 0
    for part in parts:
        part.first += offset
        offset += len(part.first)
    return _joined(parts)


def _at_origin(signals: Signals, origin: int, until: int, budget: float, seed: int) -> Examples:
    history, rng = signals.history, np.random.default_rng([seed, until - origin])
    # Slow sellers are most of the series and little of the error, so they are downsampled.
    lately = history.units[:, max(origin - 12, 0) : origin + 1].mean(axis=1)
    worth = np.sqrt(lately / history.units_per_order + SILENT_WORTH) * (history.launch <= origin)
    series = np.flatnonzero(rng.random(len(worth)) * worth.sum() < worth * budget)
    spare = max(budget / max(len(series), 1), 1)
    farther = np.flatnonzero(rng.random(len(series)) < SHARE_FARTHER * spare)
    own = np.append(np.arange(len(series)), farther)
    ahead = np.append(0 * series, np.minimum(rng.geometric(0.3, len(farther)), FARTHEST))

    target = np.minimum(origin + 1 + ahead, until - 1)
    on_sale = history.on_sale[series[own], target] * (origin + 1 + ahead < until)
    kept = (on_sale >= LEAST_ON_SALE) & (on_sale[own] >= LEAST_ON_SALE)
    own, target = own[kept], target[kept]
    rows = signals.rows(origin, series, own, ahead[kept])
    rows.factor = rows.factor * on_sale[kept] / history.trading(target)
    is_held_out = draw(hash_rows(series[own]), seed, origin // BLOCK_WEEKS) < HELD_OUT
    return Examples(
        rows, history.units[series[own], target], (np.cumsum(kept) - 1)[own], is_held_out, target
    )


def _joined(parts: Sequence[Any]) -> Any:
    """Arrays, or dicts or dataclasses of them, end to end."""
    if isinstance(first := parts[0], np.ndarray):
        return np.concatenate(parts)
    if isinstance(first, dict):
        return {name: _joined([part[name] for part in parts]) for name in first}
    return type(first)(
        *(_joined([getattr(part, each.name) for part in parts]) for each in fields(first))
    )

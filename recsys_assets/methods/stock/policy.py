"""The units to order. Demand is played through until the following delivery, with lost sales."""

from typing import NamedTuple

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, kernel
from recsys_assets.compute.threads import thread_map
from recsys_assets.methods.demand.outlook import Outlook

LEAST_PATHS, MOST_PATHS, ALL_PATHS = 150, 1_000, 4_000_000  # many series even out each other's luck
CHUNK_SERIES = 2_000
STEADY = 0.6  # below this variance over mean, Poisson's scatter would be far too wide
# The columns of a spell: its demand's mean, own variance and level's deviation, the units that
# arrive after it, and whether it lies before the order's arrival.
MEAN, VARIANCE, DEVIATION, ARRIVING, IS_EARLY = range(5)
NOTHING = 1e-12  # units; a level can be drawn so near 0 that the gamma's shape would be 0
SLACK = 0.01  # of a unit, so that rounding errors order no further pack


class Position(NamedTuple):
    """By series, but for the deliveries, which are sorted by series and day."""

    on_hand: Array
    lead_days: Array
    delivery_series: Array
    delivery_day: Array  # 0 is on the shelf for the forecast's first day
    delivery_units: Array
    is_loose: Array  # marks what sells by weight, and not in whole units


def needs(
    outlook: Outlook, position: Position, review_days: int, service_level: float, seeds: Array
) -> tuple[Array, Array]:
    """The units that each series should order, and its chance of running out before they arrive."""
    # Time is cut wherever the stock jumps: at each delivery, and when this order arrives.
    series, lead = np.arange(len(position.on_hand)), position.lead_days
    counts = position.delivery_day < (lead + review_days)[position.delivery_series]
    owner = np.concatenate([position.delivery_series[counts], series, series])
    end = np.concatenate([position.delivery_day[counts], lead, lead + review_days])
    arriving = np.concatenate([position.delivery_units[counts], np.zeros(2 * len(series))])
    order = np.lexsort((end, owner))
    owner, end, arriving = owner[order], end[order], arriving[order]
    starts = segments.starts_of(owner, series)
    begin = np.where(segments.is_first(owner), 0, np.roll(end, 1))
    spells = np.stack(
        [*outlook.take(owner).total(end, begin), arriving, end <= lead[owner]], 1
    ).astype(float)
    paths = int(np.clip(ALL_PATHS // max(len(series), 1), LEAST_PATHS, MOST_PATHS))

    def chunk(start: int) -> Array:
        own = slice(start, start + CHUNK_SERIES)
        on_hand = position.on_hand[own].astype(float)
        return _play(
            spells,
            starts[start : start + CHUNK_SERIES + 1],
            on_hand,
            position.is_loose[own].copy(),
            seeds[own].astype(np.uint32),
            service_level,
            paths,
        )

    units, chance = np.concatenate(
        [np.empty((2, 0)), *thread_map(chunk, series[::CHUNK_SERIES])], 1
    )
    return units, chance


def in_packs(units: Array, pack_size: Array, min_order: Array) -> Array:
    packs = np.ceil((np.maximum(units, min_order) - SLACK) / pack_size)
    return np.where(units > SLACK, packs * pack_size, 0)


@kernel
def _play(
    spells: Array,
    starts: Array,
    on_hand: Array,
    is_loose: Array,
    seeds: Array,
    service_level: float,
    paths: int,
) -> Array:
    result, short = np.zeros((2, len(on_hand))), np.empty(paths)

    def demand(mean: float, variance: float, is_loose: bool) -> float:
        if mean < NOTHING:
            return 0.0
        if is_loose:
            scale = max(variance / mean, 1e-9)
            return np.random.gamma(mean / scale, scale)
        if variance < STEADY * mean and mean > 3:
            return max(np.random.normal(mean, np.sqrt(variance)), 0.0)
        scale = variance / mean - 1
        return float(
            np.random.poisson(np.random.gamma(mean / scale, scale) if scale > 0.01 else mean)
        )

    for series in range(len(on_hand)):
        own = spells[starts[series] : starts[series + 1]]
        expected, period = own[:, MEAN].sum(), (own[:, MEAN] * (1 - own[:, IS_EARLY])).sum()
        if expected < NOTHING:
            continue
        np.random.seed(seeds[series])
        level_variance = max((own[:, DEVIATION].sum() / expected) ** 2, 1e-12)
        for path in range(paths):
            level = np.random.gamma(1 / level_variance, level_variance)
            stock, short[path], ran_out = on_hand[series], -np.inf, False
            for spell in range(len(own)):
                stock -= demand(
                    level * own[spell, MEAN], level * own[spell, VARIANCE], is_loose[series]
                )
                if own[spell, IS_EARLY]:
                    ran_out, stock = ran_out or stock < -SLACK, max(stock, 0.0)
                else:
                    short[path] = max(short[path], -stock)
                stock += own[spell, ARRIVING]
            result[1, series] += ran_out / paths
        # One more unit saves a sale on the paths that are still short. On the others it is held
        # for this period, and then until the units left over before it have sold.
        short.sort()
        below = 0.0
        for path in range(paths):
            below += short[path]
            held = path + 1 + ((path + 1) * short[path] - below) / max(period, 1e-9)
            if (1 - service_level) * held >= service_level * (paths - path - 1):
                result[0, series] = max(short[path], 0.0)
                break
    return result

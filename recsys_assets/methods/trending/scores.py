"""The per-user half of the method: decayed purchases, weighted by their quotients."""

from typing import Annotated, NamedTuple

import numpy as np

from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import look_up, rows_of
from recsys_assets.methods.purchases.pairs import by_pair
from recsys_assets.settings import Settings
from recsys_assets.steps.parameters import Only

DECAY_SETTINGS = ("decay_a", "decay_b", "decay_c", "decay_d", "weeks", "min_score")
Decay = Annotated[Settings, Only(*DECAY_SETTINGS)]


class Quotients(NamedTuple):
    """A dense table of the items that sold in week 0. Row 0, all zeros, serves the others."""

    row_of_item: Array
    by_week: Array


def decay(settings: Decay) -> Array:
    """The weight of a purchase, for each age in days within the window of weeks."""
    x = np.maximum(np.arange(7 * settings.weeks), 1)
    fast = settings.decay_b * np.exp(-settings.decay_c * x)
    return np.maximum(settings.decay_a / np.sqrt(x) + fast - settings.decay_d, 0)


def dense_quotients(quotients: Columns, items: int, weeks: int) -> Quotients:
    selling = quotients["item"][quotients["week"] == 0]
    row_of_item = np.zeros(items, np.int32)
    row_of_item[selling] = np.arange(len(selling)) + 1
    by_week = np.zeros((len(selling) + 1, weeks))
    by_week[row_of_item[quotients["item"]], quotients["week"]] = quotients["quotient"]
    return Quotients(row_of_item, by_week)


def purchase_values(item: Array, age: Array, quotients: Quotients, weights: Array) -> Array:
    inside = np.minimum(age, len(weights) - 1)
    cell = look_up(quotients.row_of_item, item) * quotients.by_week.shape[1] + inside // 7
    value = look_up(np.append(weights, 0), np.minimum(age, len(weights)))
    value *= look_up(quotients.by_week.ravel(), cell)
    return value


def purchase_scores(
    purchases: Columns, last_day: int, quotients: Quotients, settings: Decay
) -> Columns:
    selling = rows_of(purchases, look_up(quotients.row_of_item > 0, purchases["item"]))
    pairs = by_pair(selling)
    age = last_day - pairs.lines["day"]
    values = purchase_values(pairs.lines["item"], age, quotients, decay(settings))
    # Summed in double precision and then rounded, so that equal scores tie and go by id.
    score = np.add.reduceat(values, pairs.starts[:-1]).astype(np.float32)
    scores = {"user": pairs.user, "item": pairs.item, "score": score}
    return rows_of(scores, score > settings.min_score)

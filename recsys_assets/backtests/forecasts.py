"""Scores the forecast of units at earlier cut-offs, on the whole shop's sales."""

import math
from collections.abc import Iterator

import numpy as np

from recsys_assets.backtests.scoring import Scores, score_demand
from recsys_assets.compute.device import Device
from recsys_assets.methods.demand.forecast import Shop, forecast
from recsys_assets.settings import Settings

NONE_SOLD_OUT = {"item": np.empty(0, int), "store": np.empty(0, int)}


def score_forecasts(shop: Shop, settings: Settings, device: Device) -> Iterator[Scores]:
    """A whole horizon must follow each cut-off, and whole weeks keep the weekdays the same."""
    horizon, sales, facts = settings.horizon_days, shop.sales, shop.facts
    weeks = math.ceil(horizon / 7)
    for back in reversed(range(settings.backtests)):
        if (day := facts.last_day - 7 * (weeks + back)) >= facts.first_day:
            said, _ = forecast(
                shop.until(day), NONE_SOLD_OUT, horizon, weeks, settings.seed, device
            )
            coming = (sales["day"] > day) & (sales["day"] <= day + horizon)
            actual = np.bincount(sales["item"][coming], sales["units"][coming], facts.items)
            yield score_demand(said, actual, ("last week", said["recent_units"]))

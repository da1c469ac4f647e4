"""Scores the forecast of units at earlier cut-offs, on the whole shop's sales."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recsys_assets.backtests.cutoffs import Scores
from recsys_assets.backtests.units import score_demand
from recsys_assets.compute.device import Device
from recsys_assets.methods.demand.calendar import Calendar
from recsys_assets.methods.demand.forecast import Shop, forecast
from recsys_assets.settings import Settings

MOSTLY_KNOWN = 0.7  # of the horizon's trading time, or the cut-off is passed over


def score_forecasts(shop: Shop, settings: Settings, device: Device) -> Iterator[Scores]:
    """A whole horizon must follow each cut-off, and whole weeks keep the weekdays the same."""
    horizon, sales, facts = settings.horizon_days, shop.sales, shop.facts
    weeks = math.ceil(horizon / 7)
    calendar = Calendar.of(sales, facts.last_day, facts.users > 0)
    open_days = replace(calendar, unknown=np.zeros_like(calendar.unknown))
    for back in reversed(range(settings.backtests)):
        if (day := facts.last_day - 7 * (weeks + back)) >= facts.first_day:
            end, out = day + horizon, shop.stockouts
            if calendar.weeks(day, end) < MOSTLY_KNOWN * open_days.weeks(day, end):
                continue
            said, _ = forecast(shop.until(day), None, horizon, weeks, settings.seed, device)
            coming = (sales["day"] > day) & (sales["day"] <= end)
            actual = np.bincount(sales["item"][coming], sales["units"][coming], facts.items)
            # What would have sold out of stock is not known.
            actual[out["item"][(out["start_day"] <= end) & (out["end_day"] > day)]] = np.nan
            yield score_demand(said, actual, ("last week", said["recent_units"]))

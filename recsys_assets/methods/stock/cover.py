"""The day on which the stock runs out, if demand is as expected and nothing more is ordered."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, kernel
from recsys_assets.methods.demand.outlook import Outlook
from recsys_assets.methods.stock.policy import SLACK, Position

MOST_DAYS = 730


def days_until_out(outlook: Outlook, position: Position) -> Array:
    """The first day, from 0, whose demand is not met. NaN if that is over two years away."""
    starts = segments.starts_of(position.delivery_series, np.arange(len(position.on_hand)))
    on_hand, days, units = (
        np.array(each, float)
        for each in (position.on_hand, position.delivery_day, position.delivery_units)
    )
    daily = np.stack(
        [outlook.mean * shares for shares in outlook.day_shares()], 2, dtype=np.float32
    )
    # Past the forecast, its mean week goes on.
    return _days_until_out(
        daily.reshape(len(daily), -1), daily.mean(axis=1), on_hand, days, units, starts
    )


@kernel
def _days_until_out(
    daily: Array, mean_week: Array, on_hand: Array, days: Array, units: Array, starts: Array
) -> Array:
    result = np.full(len(on_hand), np.nan)
    for series in range(len(on_hand)):
        stock, delivery = on_hand[series], starts[series]
        for day in range(MOST_DAYS):
            while delivery < starts[series + 1] and days[delivery] <= day:
                stock, delivery = stock + units[delivery], delivery + 1
            stock -= daily[series, day] if day < daily.shape[1] else mean_week[series, day % 7]
            if stock < -SLACK:
                result[series] = day
                break
    return result

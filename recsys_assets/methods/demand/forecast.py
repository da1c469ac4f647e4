"""Forecasts from item sales, which unlike baskets include guests and first purchases."""

from dataclasses import dataclass

import numpy as np

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.facts import Facts
from recsys_assets.methods.demand.calendar import Calendar
from recsys_assets.methods.demand.history import History, Spans
from recsys_assets.methods.demand.model import Model
from recsys_assets.methods.demand.outlook import Outlook
from recsys_assets.methods.demand.promotions import Promotions
from recsys_assets.methods.demand.signals import Signals
from recsys_assets.methods.demand.spread import likely_range
from recsys_assets.methods.demand.stopped import stopped_selling

ACROSS_STORES = 0.5  # the correlation of an item's levels in two stores


@dataclass
class Shop:
    """All that a forecast goes by."""

    sales: Columns
    category: Array  # by item
    stockouts: Columns
    promotions: Columns
    facts: Facts

    def until(self, day: int) -> "Shop":
        """Promotions are planned ahead, so the later ones were known."""
        sales = rows_of(self.sales, self.sales["day"] <= day)
        facts = self.facts.model_copy(update={"last_day": day})
        return Shop(sales, self.category, self.stockouts, self.promotions, facts)

    def history(self) -> History:
        calendar = Calendar.of(self.sales, self.facts.last_day, self.facts.users > 0)
        history = History(self.sales, calendar, self.facts.last_day)
        history.take_out(Spans.of(self.stockouts, history))
        return history

    def model(self, history: History, until: int, weeks: int, seed: int, device: Device) -> Model:
        """Learns from the weeks before `until`, and can forecast `weeks` past the history's end."""
        promotions = Promotions(self.promotions, history, history.weeks + weeks, until)
        return Model(Signals(history, self.category[history.item], promotions), until, seed, device)


def forecast(
    shop: Shop, sold_out: Columns, horizon: int, weeks: int, seed: int, device: Device
) -> tuple[Columns, Outlook]:
    """Each item's demand over the horizon, and each series' by week. `sold_out` are the items and
    stores of which there is none in stock now."""
    history, items = shop.history(), shop.facts.items
    stopped, last_sale = stopped_selling(history)
    # A steady seller that is silent and has no stock has been out of stock since.
    always = np.zeros(len(sold_out["item"]), int)
    series = Spans.of(sold_out | {"start_day": always, "end_day": always}, history).series
    series = series[stopped[series]]
    unstocked = Spans(
        series, last_sale[series] + 1, np.full(len(series), history.calendar.last_day), series
    )
    history.take_out(unstocked.only(~np.isin(series, Spans.of(shop.stockouts, history).series)))

    model = shop.model(history, history.weeks, weeks, seed, device)
    outlook = model.outlook(history.weeks - 1, np.arange(len(history)), weeks)
    mean, own, shared = outlook.total(horizon)

    def by_item(values: Array, item: Array = history.item) -> Array:
        return np.bincount(item, values, items)

    variance = by_item(own + (1 - ACROSS_STORES) * shared**2) + ACROSS_STORES * by_item(shared) ** 2
    low, high = likely_range(by_item(mean), variance)
    has_stopped = by_item(stopped) > by_item(~stopped & (mean >= 1))
    age = history.age - history.calendar.unknown[-1]
    return {
        "item": np.arange(items),
        "expected_units": by_item(mean),
        "low_units": np.where(has_stopped, 0, low),  # it may never come back
        "high_units": high,
        "recent_units": by_item(
            shop.sales["units"] * ((age >= 0) & (age < horizon)), shop.sales["item"]
        ),
        "stopped_selling": has_stopped,
        "method": np.full(items, model.method),
    }, outlook

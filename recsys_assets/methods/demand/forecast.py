"""Forecasts from item sales, which unlike baskets include guests and first purchases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.facts import Facts
from recsys_assets.methods.demand.calendar import Calendar, closures
from recsys_assets.methods.demand.history import History, Spans
from recsys_assets.methods.demand.model import Model
from recsys_assets.methods.demand.outlook import Outlook
from recsys_assets.methods.demand.promotions import Promotions
from recsys_assets.methods.demand.signals import Signals
from recsys_assets.methods.demand.spread import likely_range
from recsys_assets.methods.demand.stopped import stopped_selling

LISTED_DAYS = 28
ACROSS_STORES = 0.5  # the correlation of an item's levels in two stores


@dataclass
class Shop:
    """All that a forecast goes by."""

    sales: Columns
    category: Array  # by item
    stockouts: Columns
    promotions: Columns
    facts: Facts

    def until(self, day: int) -> Shop:
        """Promotions are planned ahead, so the later ones were known."""
        sales = rows_of(self.sales, self.sales["day"] <= day)
        facts = self.facts.model_copy(update={"last_day": day})
        return Shop(sales, self.category, self.stockouts, self.promotions, facts)

    def history(self, sold_out: Columns | None = None) -> History:
        """`sold_out` are the items and stores of which there is none in stock now."""
        calendar = Calendar.of(self.sales, self.facts.last_day, self.facts.users > 0)
        history = History(self.sales, calendar, self.facts.last_day, self.promotions)
        listed = Spans.of(self.stockouts, history)
        # One that nobody has closed ends with the next sale.
        is_open = listed.end > calendar.last_day
        listed.end[is_open] = history.next_sale(listed.series[is_open], listed.start[is_open]) - 1
        spans: list[Sequence[Array]] = [(listed.series, listed.start, listed.end)]
        for store, start, end in closures(self.sales, calendar):
            spans.append(np.broadcast_arrays(np.flatnonzero(history.store == store), start, end))
        # A steady seller that is silent and has no stock has been out of stock since, unless the
        # shop keeps a list of its stockouts up to date.
        if sold_out and not (self.stockouts["end_day"] > calendar.last_day - LISTED_DAYS).any():
            series = history.series_of(sold_out)[0]
            stopped, last_sale = stopped_selling(history)
            series = series[stopped[series]]
            spans.append(np.broadcast_arrays(series, last_sale[series] + 1, calendar.last_day))
        series, starts, ends = map(np.concatenate, zip(*spans, strict=True))
        history.take_out(Spans(series, starts, ends, series))
        return history

    def model(self, history: History, until: int, weeks: int, seed: int, device: Device) -> Model:
        """Learns from the weeks before `until`, and can forecast `weeks` past the history's end."""
        promotions = Promotions(self.promotions, history, history.weeks + weeks, until)
        return Model(Signals(history, self.category[history.item], promotions), until, seed, device)


def forecast(
    shop: Shop, sold_out: Columns | None, horizon: int, weeks: int, seed: int, device: Device
) -> tuple[Columns, Outlook]:
    """Each item's demand over the horizon, and each series' by week."""
    history, items = shop.history(sold_out), shop.facts.items
    stopped = stopped_selling(history)[0]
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

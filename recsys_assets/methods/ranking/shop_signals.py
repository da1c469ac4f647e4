"""The shop as of a day, arranged for looking things up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys_assets.compute import sparse
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.facts import Facts
from recsys_assets.methods.ranking import signals
from recsys_assets.methods.ranking.catalogue import Catalogue, CatalogueItems
from recsys_assets.methods.ranking.neighbours import Neighbours
from recsys_assets.methods.ranking.past import Past
from recsys_assets.methods.trending import sales as weekly
from recsys_assets.methods.trending import scores as trending

MOST_SEGMENTS = 128
NEW_DAYS = 14
LARGE_SHOP_USERS = 100_000


@dataclass
class ShopSignals:
    signals: Columns
    neighbours: Neighbours
    segment_sales: Columns
    get_quotient: Callable[[], Columns]  # only some callers need it, and it is slow to make
    catalogue: Catalogue
    decay: trending.Decay
    users: int  # in the whole shop

    @classmethod
    def of(
        cls,
        item_signals: Columns,
        co_purchases: Columns,
        segment_sales: Columns,
        quotient: Columns,
        items: CatalogueItems,
        facts: Facts,
        *,
        decay: trending.Decay,
    ) -> ShopSignals:
        """From the stored tables."""
        by_item = {name: values for name, values in item_signals.items() if name != "item"}
        return cls(
            by_item,
            Neighbours.from_columns(co_purchases, len(items)),
            segment_sales,
            quotient.copy,
            Catalogue.of(items),
            decay,
            facts.users,
        )

    @classmethod
    def as_of(cls, past: Past, neighbours: Neighbours, decay: trending.Decay) -> ShopSignals:
        """What the stored tables would have held on the sample's day, with these neighbours."""
        by_item = signals.item_signals(past.sales, past.sample, past.catalogue)
        by_segment = signals.segment_sales(past.sample, Device())
        quotient = cache(partial(_quotient, past, by_item["item_sales_7"], decay.weeks))
        return cls(by_item, neighbours, by_segment, quotient, past.catalogue, decay, past.users)

    @property
    def items(self) -> int:
        return len(self.catalogue)

    @property
    def is_large(self) -> bool:
        """Then scoring everyone takes most of the time, and each user gets less of it."""
        return self.users > LARGE_SHOP_USERS

    @cached_property
    def best_sellers(self) -> Array:
        ranking = signals.best_sellers(self.signals)
        return ranking[self.catalogue.listable[ranking]]

    @cached_property
    def trending_items(self) -> Array:
        purchases = self.signals["item_sales_ever"]
        sold = pd.DataFrame({"item": np.arange(self.items), "purchases": purchases})
        ranking = weekly.rank_items(pd.DataFrame(self.get_quotient()), sold)["item"].to_numpy()
        return ranking[purchases[ranking] > 0]

    @cached_property
    def quotients(self) -> trending.Quotients:
        return trending.dense_quotients(self.get_quotient(), self.items, self.decay.weeks)

    @cached_property
    def weekly_sales(self) -> Array:
        """What each item sells in a week now. One launched days ago is judged by those days."""
        sold, days = self.signals, np.nan_to_num(self.signals["item_days_on_sale"]) + 2
        rates = [sold[f"item_sales_{span}"] / np.minimum(span, days) for span in (3, 7, 28)]
        return 7 * np.mean(rates, axis=0)

    @cached_property
    def momentum(self) -> Array:
        """Above 1 for an item that sells better than over the last quarter."""
        return np.sqrt((self.weekly_sales + 0.1) / (self.signals["item_sales_91"] / 13 + 0.5))

    @cached_property
    def is_new(self) -> Array:
        return self.signals["item_days_on_sale"] < NEW_DAYS

    @cached_property
    def by_segment(self) -> csr_array:
        rows, shape = self.segment_sales, (MOST_SEGMENTS, self.items)
        return sparse.matrix(rows["segment"], rows["item"], rows["purchases"], shape)


def _quotient(past: Past, last_week: Array, weeks: int) -> Columns:
    selling = np.flatnonzero(last_week)
    sold = past.sales.weekly("purchases", past.sample.day, weeks, selling)
    week, column = np.nonzero(sold)
    by_week = {"week": week, "item": selling[column], "purchases": sold[week, column]}
    frame = weekly.quotient(pd.DataFrame(by_week))
    return {name: frame[name].to_numpy() for name in frame}

"""The shop as of a day, arranged for looking things up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys_assets.compute import sparse
from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.pipeline.context import Context
from recsys_assets.purchases.sales_history import SalesHistory
from recsys_assets.recommend import signals
from recsys_assets.recommend.shoppers import Shoppers
from recsys_assets.settings import Settings
from recsys_assets.storage.tables import CO_PURCHASES, ITEM_SIGNALS, ITEMS, QUOTIENT, SEGMENT_SALES
from recsys_assets.trending import sales as weekly
from recsys_assets.trending import scores as trending

MARKET_TABLES = (ITEM_SIGNALS, CO_PURCHASES, SEGMENT_SALES, QUOTIENT, ITEMS)
GROUPINGS = ("category", "department", "family")
MOST_SEGMENTS = 128


@dataclass
class Market:
    signals: Columns
    co_purchases: Columns
    segment_sales: Columns
    quotient: Columns
    catalogue: Columns
    settings: Settings

    @classmethod
    def stored(cls, ctx: Context) -> "Market":
        item_signals = ctx.arrays(ITEM_SIGNALS)
        del item_signals["item"]
        return cls(
            item_signals,
            ctx.arrays(CO_PURCHASES),
            ctx.arrays(SEGMENT_SALES),
            ctx.arrays(QUOTIENT),
            read_catalogue(ctx),
            ctx.settings,
        )

    @classmethod
    def as_of(
        cls, sales: SalesHistory, sample: Shoppers, catalogue: Columns, settings: Settings
    ) -> "Market":
        """The market that the stored tables would have held on the sample's day."""
        item_signals = signals.item_signals(sales, sample, catalogue)
        selling = np.flatnonzero(item_signals["item_sales_7"])
        sold = sales.weekly("purchases", sample.day, settings.weeks, selling)
        week, column = np.nonzero(sold)
        by_week = {"week": week, "item": selling[column], "purchases": sold[week, column]}
        quotient = weekly.quotient(pd.DataFrame(by_week))
        return cls(
            item_signals,
            signals.co_purchases(sample, catalogue["listable"]),
            signals.segment_sales(sample, sales.items),
            {name: quotient[name].to_numpy() for name in quotient},
            catalogue,
            settings,
        )

    @property
    def items(self) -> int:
        return len(self.catalogue["listable"])

    @cached_property
    def best_sellers(self) -> Array:
        ranking = signals.best_sellers(self.signals)
        return ranking[self.catalogue["listable"][ranking]]

    @cached_property
    def trending_items(self) -> Array:
        sums = weekly.trends(pd.DataFrame(self.quotient))
        purchases = self.signals["item_sales_ever"]
        ranking, _ = trending.rank_items({name: sums[name].to_numpy() for name in sums}, purchases)
        return ranking[purchases[ranking] > 0]

    @cached_property
    def quotients(self) -> trending.Quotients:
        return trending.dense_quotients(self.quotient, self.items, self.settings.weeks)

    @cached_property
    def neighbours(self) -> dict[str, csr_array]:
        pairs, shape = self.co_purchases, (self.items, self.items)
        return {
            name: sparse.prune(
                sparse.matrix(pairs["item"], pairs["other_item"], pairs[name], shape)
            )
            for name in ("together", "similar")
        }

    @cached_property
    def by_segment(self) -> csr_array:
        rows, shape = self.segment_sales, (MOST_SEGMENTS, self.items)
        return sparse.matrix(rows["segment"], rows["item"], rows["purchases"], shape)

    @cached_property
    def by_family(self) -> csr_array:
        """Each family's best-selling variants."""
        family, sold = self.catalogue["family"], self.signals["item_sales_14"]
        weight = np.log1p(sold) * (family > 0) * self.catalogue["listable"]
        cells = sparse.matrix(family, np.arange(self.items), weight, (family.max() + 1, self.items))
        return sparse.prune(cells, most=8)


def read_catalogue(ctx: Context) -> Columns:
    items = ctx.read(ITEMS, [*GROUPINGS, "listable"])
    return {"listable": items["listable"].to_numpy(), **{g: codes_of(items[g]) for g in GROUPINGS}}

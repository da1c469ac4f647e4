"""The shop as of a day, arranged for looking things up."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from recsys_assets.compute import sparse
from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.methods.purchases.sales_history import SalesHistory
from recsys_assets.methods.recommend import signals
from recsys_assets.methods.recommend.histories import Histories
from recsys_assets.methods.trending import sales as weekly
from recsys_assets.methods.trending import scores as trending
from recsys_assets.steps.parameters import Only

GROUPINGS = ("category", "department", "family")
MOST_SEGMENTS = 128
Catalogue = Annotated[pa.Table, Only(*GROUPINGS, "listable")]


@dataclass
class ShopSignals:
    signals: Columns
    co_purchases: Columns
    segment_sales: Columns
    quotient: Columns
    catalogue: Columns
    decay: trending.Decay

    @classmethod
    def of(
        cls,
        item_signals: Columns,
        co_purchases: Columns,
        segment_sales: Columns,
        quotient: Columns,
        items: Catalogue,
        *,
        decay: trending.Decay,
    ) -> "ShopSignals":
        """From the stored tables."""
        by_item = {name: values for name, values in item_signals.items() if name != "item"}
        return cls(by_item, co_purchases, segment_sales, quotient, coded(items), decay)

    @classmethod
    def as_of(
        cls, sales: SalesHistory, sample: Histories, catalogue: Columns, decay: trending.Decay
    ) -> "ShopSignals":
        """What the stored tables would have held on the sample's day."""
        item_signals = signals.item_signals(sales, sample, catalogue)
        selling = np.flatnonzero(item_signals["item_sales_7"])
        sold = sales.weekly("purchases", sample.day, decay.weeks, selling)
        week, column = np.nonzero(sold)
        by_week = {"week": week, "item": selling[column], "purchases": sold[week, column]}
        quotient = weekly.quotient(pd.DataFrame(by_week))
        return cls(
            item_signals,
            signals.co_purchases(sample, catalogue["listable"]),
            signals.segment_sales(sample, Device()),
            {name: quotient[name].to_numpy() for name in quotient},
            catalogue,
            decay,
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
        purchases = self.signals["item_sales_ever"]
        sold = pd.DataFrame({"item": np.arange(self.items), "purchases": purchases})
        ranking = weekly.rank_items(pd.DataFrame(self.quotient), sold)["item"].to_numpy()
        return ranking[purchases[ranking] > 0]

    @cached_property
    def quotients(self) -> trending.Quotients:
        return trending.dense_quotients(self.quotient, self.items, self.decay.weeks)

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


def coded(items: Catalogue) -> Columns:
    """With a number for each category, department and family."""
    return {"listable": items["listable"].to_numpy(), **{g: codes_of(items[g]) for g in GROUPINGS}}

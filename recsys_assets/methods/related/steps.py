"""The tables and steps of the related items."""

from typing import Annotated

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.compute.threads import thread_map
from recsys_assets.facts import Facts
from recsys_assets.methods.models.ensemble import MODEL_COLUMNS
from recsys_assets.methods.purchases.sales_history import SalesHistory
from recsys_assets.methods.ranking.catalogue import Catalogue, CatalogueItems
from recsys_assets.methods.related.orders import latest_orders
from recsys_assets.methods.related.pairs import Evidence
from recsys_assets.methods.related.variety import StoredVariety
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import step
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.table import Table

RELATED_SCORES = Table(
    "related_scores",
    "One item that may be shown with another.",
    ("item", "other_item"),
    ("shared_orders", "score"),
)
RELATED_MODEL = Table("related_model", "The method that scores the pairs.", (), MODEL_COLUMNS)
RELATED_ITEMS = Table(
    "related_items",
    "One place in an item's list.",
    ("item", "rank"),
    ("other_item", "score", "shared_orders"),
)
KEPT = 40  # for each item, so that the business rules have some to spare
ITEMS_PER_BATCH = 10_000


@step(RELATED_SCORES, RELATED_MODEL, needs_dates=True)
def related_scores(
    purchases: LazyTable,
    daily_sales: Annotated[Columns, Only("item", "day", "purchases")],
    items: CatalogueItems,
    facts: Facts,
    *,
    seed: int,
    device: Device,
) -> tuple[pa.Table, pa.Table]:
    """The chance that an order with one item holds another, from the latest orders."""
    from recsys_assets.methods.related.training import train  # imports XGBoost

    lines = latest_orders(purchases, daily_sales, facts.last_day)
    known = SalesHistory(daily_sales, facts.items), Catalogue.of(items), facts.last_day
    model, evidence = train(lines, *known, seed, device), Evidence(lines, *known)

    def best_pairs(wanted: Array) -> pa.Table:
        pairs, inputs = evidence.candidates(wanted)
        if model.members:
            pairs["score"] = model.predict(inputs)
        best = segments.largest(pairs["score"], segments.run_starts(pairs["item"]), KEPT)
        return pa.table(rows_of(pairs, best & (pairs["score"] > 0)))

    wanted = np.flatnonzero(evidence.listable & (evidence.signals["orders"] > 0))
    batches = np.array_split(wanted, len(wanted) // ITEMS_PER_BATCH + 1)
    return pa.concat_tables(thread_map(best_pairs, batches)), model.to_table(RELATED_MODEL)


@step(RELATED_ITEMS, needs_dates=True)
def related_items(related_scores: Columns, variety: StoredVariety) -> Columns:
    """Each item's best pairs that the business rules allow, with one variant of a product."""
    item, other, score = (related_scores[name] for name in ("item", "other_item", "score"))
    best = variety.lists({"user": item, "item": other, "score": score})
    starts = segments.starts_of(item, np.arange(len(variety.product)))
    row = segments.find(starts, other, best["user"], best["item"])
    return rows_of(related_scores, row) | {"rank": best["rank"]}

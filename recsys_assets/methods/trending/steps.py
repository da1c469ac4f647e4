"""The steps of the goal `trending`."""

from functools import partial
from typing import Annotated

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.device import Device, Frame, to_arrow
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.workers import Workers
from recsys_assets.facts import Facts
from recsys_assets.methods.lists.checks import lists_full_distinct_real
from recsys_assets.methods.lists.reasons import Reason
from recsys_assets.methods.lists.rules import RuleItems, Rules, RuleSettings
from recsys_assets.methods.purchases.pairs import without_guests
from recsys_assets.methods.trending import sales, scores
from recsys_assets.methods.trending import tables as t
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import step
from recsys_assets.storage.lazy import LazyTable


@step(t.WEEKLY_SALES, needs_dates=True)
def weekly_sales(
    purchases: LazyTable, facts: Facts, *, weeks: int, device: Device, workers: Workers
) -> Columns:
    """Purchases per week and item, guests included. Weeks count back from the last day."""
    count = partial(sales.count_by_week, last_day=facts.last_day, items=facts.items, weeks=weeks)
    counts = sales.add_up_weeks(workers.stream(count, purchases.shards()), facts.items, device)
    return counts | {"week_ending": (facts.last_day - 7 * counts["week"]).astype(np.int32)}


@step(t.QUOTIENT, needs_dates=True)
def quotient(weekly_sales: Annotated[Frame, Only("week", "item", "purchases")]) -> Frame:
    """How an item's latest week compares with each earlier one: above 1, it is on the rise."""
    return sales.quotient(weekly_sales)


@step(t.TRENDING_ITEMS, needs_dates=True)
def trending_items(
    quotient: Annotated[Frame, Only("item", "latest_purchases")],
    items: Annotated[pa.Table, Only("item", "purchases", "listable", "category")],
    unavailable: Columns,
    *,
    rule_settings: RuleSettings,
    device: Device,
) -> Columns:
    """The items with the largest sum of quotients, among those that the business rules allow."""
    sold = device.to_frame(items.select(["item", "purchases"]))
    ranked = arrays(to_arrow(sales.rank_items(quotient, sold)))
    best = Rules.of(items, unavailable, rule_settings).default_list(ranked["item"])
    trend = ranked["trend"][np.isin(ranked["item"], best)]
    return {"rank": np.arange(len(best)) + 1, "item": best, "trend": trend}


@step(t.PURCHASE_SCORES, needs_dates=True)
def purchase_scores(
    purchases: Annotated[Columns, Only("user", "item", "day")],
    quotient: Annotated[Columns, Only("week", "item", "quotient")],
    facts: Facts,
    *,
    decay: scores.Decay,
) -> Columns:
    """Each user's purchases of an item, decayed by age and weighted by the week's quotient."""
    quotients = scores.dense_quotients(quotient, facts.items, decay.weeks)
    return scores.purchase_scores(without_guests(purchases), facts.last_day, quotients, decay)


@step(t.TRENDING_LISTS, checks=[lists_full_distinct_real], needs_dates=True)
def trending_lists(
    purchase_scores: Columns,
    trending_items: Annotated[Columns, Only("item")],
    users: Annotated[Columns, Only("user")],
    items: RuleItems,
    unavailable: Columns,
    *,
    rule_settings: RuleSettings,
) -> Columns:
    """Each user's best-scored items, filled up with trending ones."""
    rules = Rules.of(items, unavailable, rule_settings)
    return rules.lists(users["user"], purchase_scores, trending_items["item"], Reason.TRENDING)

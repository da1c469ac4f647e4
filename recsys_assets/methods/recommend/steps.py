"""The steps of the goal `recommend`."""

from typing import Annotated

import numpy as np
import pyarrow as pa

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.facts import Facts
from recsys_assets.methods.lists.checks import lists_full_distinct_real
from recsys_assets.methods.lists.reasons import Reason
from recsys_assets.methods.lists.rules import Rules, RuleSettings
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.purchases.sales_history import SalesHistory
from recsys_assets.methods.purchases.user_sample import rows_of_users, sample_users
from recsys_assets.methods.recommend import candidates as sources
from recsys_assets.methods.recommend import signals, simple
from recsys_assets.methods.recommend import tables as t
from recsys_assets.methods.recommend.batches import batches, candidates_of, with_real_users
from recsys_assets.methods.recommend.features import features
from recsys_assets.methods.recommend.histories import PURCHASE_COLUMNS, USER_COLUMNS, Histories
from recsys_assets.methods.recommend.shop_signals import Catalogue, ShopSignals, coded
from recsys_assets.methods.trending.scores import Decay
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import step
from recsys_assets.storage.lazy import LazyTable

SAMPLE_PURCHASES = 3_000_000
Purchases = Annotated[Columns, Only(*PURCHASE_COLUMNS)]
Users = Annotated[Columns, Only(*USER_COLUMNS)]
DailySales = Annotated[Columns, Only("item", "day", "purchases", "priced", "price_sum")]


@step(t.ITEM_SIGNALS, t.CO_PURCHASES, t.SEGMENT_SALES, needs_dates=True)
def shop_signals(
    purchases: LazyTable,
    users: LazyTable,
    daily_sales: DailySales,
    items: Catalogue,
    facts: Facts,
    *,
    seed: int,
    device: Device,
) -> tuple[Columns, Columns, Columns]:
    """What sells now, what is bought again, what goes with what, and what each segment buys."""
    sample, catalogue = sample_histories(purchases, users, facts, seed), coded(items)
    by_item = signals.item_signals(SalesHistory(daily_sales, facts.items), sample, catalogue)
    return (
        {"item": np.arange(facts.items), **by_item},
        signals.co_purchases(sample, catalogue["listable"]),
        signals.segment_sales(sample, device),
    )


@step(t.CANDIDATES, needs_dates=True)
def candidates(
    purchases: Purchases,
    users: Users,
    item_signals: Columns,
    co_purchases: Columns,
    segment_sales: Columns,
    quotient: Columns,
    items: Catalogue,
    facts: Facts,
    *,
    decay: Decay,
    new_items_only: bool,
) -> pa.Table:
    """The user's own items, their variants and neighbours, and best sellers."""
    shop = ShopSignals.of(item_signals, co_purchases, segment_sales, quotient, items, decay=decay)
    return pa.concat_tables(
        with_real_users(sources.candidates(batch, shop, new_items_only), batch)
        for batch in batches(users, purchases, facts.last_day)
    )


@step(t.RANKER, needs_dates=True)
def ranker(
    purchases: LazyTable,
    users: LazyTable,
    daily_sales: DailySales,
    items: Catalogue,
    facts: Facts,
    *,
    decay: Decay,
    new_items_only: bool,
    seed: int,
    device: Device,
) -> pa.Table:
    """The XGBoost ranker or, if it does not win on held-out weeks, the best simple method."""
    from recsys_assets.methods.recommend.training import RankerTraining  # imports XGBoost

    sample = sample_histories(purchases, users, facts, seed)
    sales = SalesHistory(daily_sales, facts.items)
    training = RankerTraining(sample, sales, coded(items), decay, new_items_only, seed, device)
    return training.fit().to_table(t.RANKER)


@step(t.RECOMMENDATIONS, checks=[lists_full_distinct_real], needs_dates=True)
def recommendations(
    candidates: Columns,
    ranker: Ensemble,
    purchases: Purchases,
    users: Users,
    item_signals: Columns,
    co_purchases: Columns,
    segment_sales: Columns,
    quotient: Columns,
    items: Catalogue,
    unavailable: Columns,
    facts: Facts,
    *,
    decay: Decay,
    new_items_only: bool,
    rule_settings: RuleSettings,
    device: Device,
) -> pa.Table:
    """Each user's best-ranked candidates that the business rules allow, each with its reason."""
    shop = ShopSignals.of(item_signals, co_purchases, segment_sales, quotient, items, decay=decay)
    rules, parts = Rules.of(items, unavailable, rule_settings), []
    for batch in batches(users, purchases, facts.last_day):
        if ranker.members:
            rows = candidates_of(batch, candidates)
            inputs = features(batch, shop, rows)
            rows["score"] = ranker.on(device).predict(inputs)
            rows["reason"] = sources.reasons(rows, inputs.column("days_bought") > 0, shop)
            lists = simple.fill_up(
                rows, batch, rules, new_items_only, shop.best_sellers, Reason.BEST_SELLER
            )
        else:
            lists = simple.simple_lists(ranker.method, batch, shop, rules, new_items_only)
        parts.append(with_real_users(lists, batch))
    return pa.concat_tables(parts)


def sample_histories(purchases: LazyTable, users: LazyTable, facts: Facts, seed: int) -> Histories:
    marked = sample_users(users, SAMPLE_PURCHASES, seed)
    chosen = rows_of(users.arrays(*USER_COLUMNS), marked)
    return Histories.of(chosen, rows_of_users(purchases, marked, *PURCHASE_COLUMNS), facts.last_day)

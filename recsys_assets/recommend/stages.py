"""The stages of the goal `recommend`."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.lists.checks import lists_full_distinct_real
from recsys_assets.lists.reasons import Reason
from recsys_assets.lists.rules import RULE_SETTINGS, RULE_TABLES, Rules
from recsys_assets.models.ensemble import Ensemble
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.stage import stage
from recsys_assets.purchases.pairs import rows_of
from recsys_assets.purchases.sales_history import SalesHistory
from recsys_assets.purchases.user_sample import rows_of_users, sample_users
from recsys_assets.recommend import candidates as sources
from recsys_assets.recommend import signals, simple
from recsys_assets.recommend.batches import batches, candidates_of, with_real_users
from recsys_assets.recommend.features import features
from recsys_assets.recommend.market import MARKET_TABLES, Market, read_catalogue
from recsys_assets.recommend.shoppers import PURCHASE_COLUMNS, USER_COLUMNS, Shoppers
from recsys_assets.storage import tables as t
from recsys_assets.trending.scores import DECAY_SETTINGS

SAMPLE_PURCHASES = 3_000_000
SAMPLE_TABLES = (t.PURCHASES, t.USERS, t.DAILY_SALES, t.ITEMS)
RANKER_SETTINGS = (*DECAY_SETTINGS, "min_score", "new_items_only")


@stage(
    t.ITEM_SIGNALS,
    t.CO_PURCHASES,
    t.SEGMENT_SALES,
    reads=SAMPLE_TABLES,
    settings=["seed"],
    needs_dates=True,
)
def market(ctx: Context) -> None:
    """What sells now, what is bought again, what goes with what, and what each segment buys."""
    sample, catalogue = _sample(ctx), read_catalogue(ctx)
    found = signals.item_signals(_sales(ctx), sample, catalogue)
    ctx.write(t.ITEM_SIGNALS, {"item": np.arange(ctx.facts.items), **found})
    ctx.write(t.CO_PURCHASES, signals.co_purchases(sample, catalogue["listable"]))
    ctx.write(t.SEGMENT_SALES, signals.segment_sales(sample, ctx.facts.items))


@stage(
    t.CANDIDATES,
    reads=[t.PURCHASES, t.USERS, *MARKET_TABLES],
    settings=["new_items_only"],
    needs_dates=True,
)
def candidates(ctx: Context) -> None:
    """The user's own items, their variants and neighbours, and best sellers."""
    market = Market.stored(ctx)
    parts = [
        with_real_users(sources.candidates(batch, market, ctx.settings.new_items_only), batch)
        for batch in batches(ctx)
    ]
    ctx.write(t.CANDIDATES, pa.concat_tables(parts))


@stage(t.RANKER, reads=SAMPLE_TABLES, settings=[*RANKER_SETTINGS, "seed"], needs_dates=True)
def ranker(ctx: Context) -> None:
    """The XGBoost ranker or, if it does not win on held-out weeks, the best simple method."""
    from recsys_assets.recommend.learning import Teacher

    teacher = Teacher(_sample(ctx), _sales(ctx), read_catalogue(ctx), ctx.settings, ctx.device)
    teacher.learn().write(ctx, t.RANKER)


@stage(
    t.RECOMMENDATIONS,
    reads=[t.CANDIDATES, t.RANKER, t.PURCHASES, t.USERS, *MARKET_TABLES, *RULE_TABLES],
    settings=[*RANKER_SETTINGS, *RULE_SETTINGS],
    checks=[lists_full_distinct_real],
    needs_dates=True,
)
def recommendations(ctx: Context) -> None:
    """Each user's best-ranked candidates that the business rules allow, each with its reason."""
    model, market, rules = Ensemble.read(ctx, t.RANKER), Market.stored(ctx), Rules.of(ctx)
    stored, new_only, parts = ctx.arrays(t.CANDIDATES), ctx.settings.new_items_only, []
    for batch in batches(ctx):
        if model.members:
            rows = candidates_of(batch, stored)
            inputs = features(batch, market, rows)
            rows["score"] = model.predict(inputs)
            rows["reason"] = sources.reasons(rows, inputs.column("days_bought") > 0, market)
            lists = simple.fill_up(
                rows, batch, rules, new_only, market.best_sellers, Reason.BEST_SELLER
            )
        else:
            lists = simple.simple_lists(model.method, batch, market, rules, new_only)
        parts.append(with_real_users(lists, batch))
    ctx.write(t.RECOMMENDATIONS, pa.concat_tables(parts))


def _sales(ctx: Context) -> SalesHistory:
    columns = ["item", "day", "purchases", "priced", "price_sum"]
    return SalesHistory(ctx.arrays(t.DAILY_SALES, columns), ctx.facts.items)


def _sample(ctx: Context) -> Shoppers:
    marked = sample_users(ctx, SAMPLE_PURCHASES)
    users = rows_of(ctx.arrays(t.USERS, USER_COLUMNS), marked)
    purchases = arrays(rows_of_users(ctx, t.PURCHASES, marked, PURCHASE_COLUMNS))
    return Shoppers.of(users, purchases, ctx.facts.last_day)

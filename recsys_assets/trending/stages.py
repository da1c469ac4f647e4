"""The stages of the goal `trending`."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.device import to_arrow
from recsys_assets.compute.kernel import loading_meanwhile
from recsys_assets.lists.checks import lists_full_distinct_real
from recsys_assets.lists.reasons import Reason
from recsys_assets.lists.rules import RULE_SETTINGS, RULE_TABLES, Rules
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.stage import stage
from recsys_assets.purchases.pairs import without_guests
from recsys_assets.storage.tables import (
    ITEMS,
    PURCHASE_SCORES,
    PURCHASES,
    QUOTIENT,
    TRENDING_ITEMS,
    TRENDING_LISTS,
    USERS,
    WEEKLY_SALES,
)
from recsys_assets.trending import sales, scores


def _shard_weeks(ctx: Context) -> pa.Table:
    purchases = ctx.arrays(PURCHASES, ["item", "day"])
    return sales.count_by_week(purchases, ctx.facts.last_day, ctx.facts.items, ctx.settings.weeks)


@stage(WEEKLY_SALES, reads=[PURCHASES], settings=["weeks"], needs_dates=True)
def weekly_sales(ctx: Context) -> None:
    """Purchases per week and item, guests included. Weeks count back from the last day."""
    with loading_meanwhile():  # for the stages that follow
        parts = ctx.map(_shard_weeks)
    counts = sales.add_up_weeks(parts, ctx.facts.items, ctx.device)
    week_ending = (ctx.facts.last_day - 7 * counts["week"]).astype(np.int32)
    ctx.write(WEEKLY_SALES, counts | {"week_ending": week_ending})


@stage(QUOTIENT, reads=[WEEKLY_SALES], needs_dates=True)
def quotient(ctx: Context) -> None:
    """How an item's latest week compares with each earlier one: above 1, it is on the rise."""
    ctx.write(QUOTIENT, sales.quotient(ctx.frame(WEEKLY_SALES, ["week", "item", "purchases"])))


@stage(TRENDING_ITEMS, reads=[QUOTIENT, *RULE_TABLES], settings=RULE_SETTINGS, needs_dates=True)
def trending_items(ctx: Context) -> None:
    """The items with the largest sum of quotients, among those that the business rules allow."""
    trends = arrays(to_arrow(sales.trends(ctx.frame(QUOTIENT, ["item", "latest_purchases"]))))
    ranking, trend = scores.rank_items(trends, ctx.arrays(ITEMS, ["purchases"])["purchases"])
    best = Rules.of(ctx).default_list(ranking)
    ctx.write(
        TRENDING_ITEMS, {"rank": np.arange(len(best)) + 1, "item": best, "trend": trend[best]}
    )


@stage(
    PURCHASE_SCORES,
    reads=[PURCHASES, QUOTIENT],
    settings=[*scores.DECAY_SETTINGS, "min_score"],
    needs_dates=True,
)
def purchase_scores(ctx: Context) -> None:
    """Each user's purchases of an item, decayed by age and weighted by the week's quotient."""
    purchases = without_guests(ctx.arrays(PURCHASES, ["user", "item", "day"]))
    quotients = ctx.arrays(QUOTIENT, ["week", "item", "quotient"])
    dense = scores.dense_quotients(quotients, ctx.facts.items, ctx.settings.weeks)
    ctx.write(
        PURCHASE_SCORES, scores.purchase_scores(purchases, ctx.facts.last_day, dense, ctx.settings)
    )


@stage(
    TRENDING_LISTS,
    reads=[PURCHASE_SCORES, TRENDING_ITEMS, USERS, *RULE_TABLES],
    settings=RULE_SETTINGS,
    checks=[lists_full_distinct_real],
    needs_dates=True,
)
def trending_lists(ctx: Context) -> None:
    """Each user's best-scored items, filled up with trending ones."""
    users, fill = ctx.arrays(USERS, ["user"])["user"], ctx.arrays(TRENDING_ITEMS)["item"]
    lists = Rules.of(ctx).lists(users, ctx.arrays(PURCHASE_SCORES), fill, Reason.TRENDING)
    ctx.write(TRENDING_LISTS, lists)

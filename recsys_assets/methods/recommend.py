"""The goal `recommend`: each user's list among all items, those they have bought included."""

from typing import Annotated

import pyarrow as pa

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Columns
from recsys_assets.methods.lists.checks import lists_full_distinct_real
from recsys_assets.methods.lists.rules import RuleItems, Rules, RuleSettings
from recsys_assets.methods.lists.tables import lists_table
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.ranking.batches import StoredShard
from recsys_assets.methods.ranking.candidates import Sources
from recsys_assets.methods.ranking.past import StoredPast
from recsys_assets.methods.ranking.ranker import ranked_lists
from recsys_assets.methods.ranking.tables import candidates_table, ranker_table
from recsys_assets.methods.ranking.weeks import PastWeeks
from recsys_assets.methods.trending.scores import Decay
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import step

CANDIDATES = candidates_table("candidates")
RANKER = ranker_table("ranker")
RECOMMENDATIONS = lists_table("recommendations")


@step(CANDIDATES, needs_dates=True)
def candidates(shard: StoredShard, *, new_items_only: bool) -> pa.Table:
    """The user's own items, their variants and neighbours, and best sellers."""
    return shard.in_batches(Sources(shard.shop, new_items_only).candidates)


@step(RANKER, needs_dates=True)
def ranker(
    past: StoredPast, *, decay: Decay, new_items_only: bool, seed: int, device: Device
) -> pa.Table:
    """The XGBoost ranker or, if it does not win on held-out weeks, the best simple method."""
    from recsys_assets.methods.ranking.training import RankerTraining  # imports XGBoost

    weeks = PastWeeks(past, decay, new_items_only)
    return RankerTraining(weeks, seed, device).fit().to_table(RANKER)


@step(RECOMMENDATIONS, checks=[lists_full_distinct_real], needs_dates=True)
def recommendations(
    candidates: Columns,
    ranker: Ensemble,
    shard: StoredShard,
    users: Annotated[Columns, Only("user")],
    items: RuleItems,
    unavailable: Columns,
    *,
    new_items_only: bool,
    rule_settings: RuleSettings,
    device: Device,
) -> pa.Table:
    """Each user's best-ranked candidates that the business rules allow, each with its reason."""
    rules = Rules.of(items, unavailable, rule_settings)
    return ranked_lists(ranker.on(device), candidates, shard, rules, new_items_only)

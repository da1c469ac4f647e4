"""The goal `discover`: each user's list among the items that they have never bought."""

import pyarrow as pa

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Columns
from recsys_assets.methods.lists.checks import lists_distinct_real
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
from recsys_assets.steps.step import step

CANDIDATES = candidates_table("discovery_candidates")
RANKER = ranker_table("discovery_ranker")
DISCOVERIES = lists_table("discoveries")


@step(CANDIDATES, needs_dates=True)
def discovery_candidates(shard: StoredShard) -> pa.Table:
    """Neighbours and variants of the user's items, new arrivals like them, and best sellers."""
    return shard.in_batches(Sources(shard.shop, new_only=True).candidates)


@step(RANKER, needs_dates=True)
def discovery_ranker(past: StoredPast, *, decay: Decay, seed: int, device: Device) -> pa.Table:
    """The ranker, trained on first purchases alone, or the best simple method."""
    from recsys_assets.methods.ranking.training import RankerTraining  # imports XGBoost

    weeks = PastWeeks(past, decay, new_only=True)
    return RankerTraining(weeks, seed, device).fit().to_table(RANKER)


@step(DISCOVERIES, checks=[lists_distinct_real], needs_dates=True)
def discoveries(
    discovery_candidates: Columns,
    discovery_ranker: Ensemble,
    shard: StoredShard,
    items: RuleItems,
    unavailable: Columns,
    *,
    rule_settings: RuleSettings,
    device: Device,
) -> pa.Table:
    """Each user's best-ranked new items that the business rules allow, each with its reason."""
    rules, ranker = Rules.of(items, unavailable, rule_settings), discovery_ranker.on(device)
    return ranked_lists(ranker, discovery_candidates, shard, rules, new_only=True)

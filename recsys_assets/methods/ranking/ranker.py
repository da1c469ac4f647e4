"""Makes lists with a trained ranker, or with the simple method that stands in for it."""

import pyarrow as pa

from recsys_assets.compute.kernel import Columns
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.ranking import simple
from recsys_assets.methods.ranking.batches import Shard, rows_for
from recsys_assets.methods.ranking.features import features
from recsys_assets.methods.ranking.interests import Interests


def scored(ranker: Ensemble, users: Interests, candidates: Columns, new_only: bool) -> Columns:
    if not ranker.members:
        return simple.simple_scores(ranker.method, users, candidates)
    return candidates | {"score": ranker.predict(features(users, candidates, new_only))}


def ranked_lists(
    ranker: Ensemble, candidates: Columns, shard: Shard, rules: Rules, new_only: bool
) -> pa.Table:
    def lists(users: Interests) -> Columns:
        rows = scored(ranker, users, rows_for(users.histories, candidates), new_only)
        return simple.fill_up(rows, users, rules, new_only, ranker.method)

    return shard.in_batches(lists)

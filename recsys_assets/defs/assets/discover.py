"""The assets of the goal `discover`: those of `recommend`, for items never bought."""

from recsys_assets.defs import summaries
from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.deliver.exports.discover import EXPORT
from recsys_assets.methods import discover as steps

discovery_candidates = TableAsset(steps.discovery_candidates)
discovery_ranker = TableAsset(
    steps.discovery_ranker, gpu="xgboost", describe=summaries.of_discovery_ranker
)
discoveries = TableAsset(steps.discoveries, gpu="xgboost")
discoveries_export = TableAsset(EXPORT.step)

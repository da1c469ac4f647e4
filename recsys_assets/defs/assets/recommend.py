"""The assets of the goal `recommend`: candidates from several sources, then a ranker."""

from recsys_assets.defs import summaries
from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.deliver.exports.recommend import EXPORT
from recsys_assets.methods import recommend as steps
from recsys_assets.methods.ranking import steps as ranking
from recsys_assets.methods.related import steps as related

# item_signals, co_purchases and segment_sales
shop_signals = TableAsset(ranking.shop_signals, gpu="cudf")
candidates = TableAsset(steps.candidates)
ranker = TableAsset(steps.ranker, gpu="xgboost", describe=summaries.of_ranker)
recommendations = TableAsset(steps.recommendations, gpu="xgboost")

# related_scores and related_model
related_scores = TableAsset(related.related_scores, gpu="xgboost")
related_items = TableAsset(related.related_items)
recommendations_export = TableAsset(EXPORT.step)

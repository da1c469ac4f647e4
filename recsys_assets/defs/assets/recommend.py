"""The assets of the goal `recommend`: candidates from several sources, then a ranker."""

from recsys_assets.defs import summaries
from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.deliver.exports.recommend import EXPORT
from recsys_assets.methods.recommend import steps

# item_signals, co_purchases and segment_sales
shop_signals = TableAsset(steps.shop_signals, gpu="cudf")
candidates = TableAsset(steps.candidates)
ranker = TableAsset(steps.ranker, gpu="xgboost", describe=summaries.of_ranker)
recommendations = TableAsset(steps.recommendations, gpu="xgboost")
recommendations_export = TableAsset(EXPORT.step)

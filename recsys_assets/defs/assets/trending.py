"""The assets of the goal `trending`: H&M's list of decayed purchases."""

from recsys_assets.defs import summaries
from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.deliver.exports.trending import EXPORT
from recsys_assets.methods.trending import steps

weekly_sales = TableAsset(steps.weekly_sales, gpu="cudf", describe=summaries.sales_by_week)
quotient = TableAsset(steps.quotient, gpu="cudf")
trending_items = TableAsset(steps.trending_items, gpu="cudf")
purchase_scores = TableAsset(steps.purchase_scores, describe=summaries.decay_curve)
trending_lists = TableAsset(steps.trending_lists)
trending_export = TableAsset(EXPORT.step)

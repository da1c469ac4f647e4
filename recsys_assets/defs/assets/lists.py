"""The assets of the goal `lists`. They use the ranker of `discover`, and train nothing."""

from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.deliver.exports.named import EXPORT
from recsys_assets.methods.named import steps

named_lists = TableAsset(steps.named_lists, gpu="xgboost")
named_lists_export = TableAsset(EXPORT.step)

"""The assets of the goal `evaluate`: the other goals at earlier cut-offs, and the report."""

from recsys_assets.backtests import steps
from recsys_assets.defs import summaries
from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.deliver.report.export import EXPORT

backtests = TableAsset(steps.backtests, gpu="xgboost", describe=summaries.of_backtests)
report_export = TableAsset(EXPORT.step)

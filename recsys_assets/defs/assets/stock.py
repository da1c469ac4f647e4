"""The assets of the goal `stock`: what to order now."""

from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.deliver.exports.stock import EXPORT
from recsys_assets.methods.stock import steps

order_plan = TableAsset(steps.order_plan)
purchase_order_export = TableAsset(EXPORT.step)

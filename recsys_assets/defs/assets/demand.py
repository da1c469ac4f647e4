"""The assets of the goal `demand`: each item's expected units."""

from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.deliver.exports.demand import EXPORT
from recsys_assets.methods.demand import steps

store_sales = TableAsset(steps.store_sales, gpu="cudf")
# demand, weekly_demand and coming_days
demand = TableAsset(steps.demand, gpu="xgboost")
demand_export = TableAsset(EXPORT.step)

"""The assets of the goal `customers`."""

from recsys_assets.defs import summaries
from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.deliver.exports.customers import EXPORT
from recsys_assets.methods.customers import steps

customer_model = TableAsset(
    steps.customer_model, gpu="xgboost", describe=summaries.of_customer_model
)
customers = TableAsset(steps.customers, gpu="xgboost")
customers_export = TableAsset(EXPORT.step)

"""The assets of the goal `reorder`: Onodera's features, two ensembles, and the best basket."""

from recsys_assets.defs import summaries
from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.deliver.exports.reorder import EXPORT
from recsys_assets.methods.reorder import feature_steps, model_steps

# history_lines and history_orders
order_history = TableAsset(feature_steps.order_history)
# reorder_layers and reorder_targets
reorder_targets = TableAsset(feature_steps.reorder_targets)
item_features = TableAsset(feature_steps.item_features, gpu="cudf")
item_pairs = TableAsset(feature_steps.item_pairs)
datetime_features = TableAsset(feature_steps.datetime_features, gpu="cudf")
# user_features, user_item_features and none_features
per_user_features = TableAsset(feature_steps.per_user_features)

reorder_models = TableAsset(
    model_steps.reorder_models, gpu="xgboost", describe=summaries.of_reorder_models
)
none_models = TableAsset(model_steps.none_models, gpu="xgboost", describe=summaries.of_none_models)
reorder_predictions = TableAsset(model_steps.reorder_predictions, gpu="xgboost")
none_predictions = TableAsset(model_steps.none_predictions, gpu="xgboost")
baskets = TableAsset(model_steps.baskets)
baskets_export = TableAsset(EXPORT.step)

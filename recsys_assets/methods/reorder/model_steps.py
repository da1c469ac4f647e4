"""The later steps of the goal `reorder`: from the feature tables to models and baskets."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.reorder import selection
from recsys_assets.methods.reorder import tables as t
from recsys_assets.methods.reorder.model_inputs import NoneFeatures, ReorderFeatures
from recsys_assets.methods.reorder.presets import PRESETS
from recsys_assets.steps.step import step
from recsys_assets.storage.lazy import LazyTable


def probabilities_within_0_and_1(table: pa.Table) -> str | None:
    """Every probability is a number from 0 to 1."""
    probability = table["probability"].to_numpy()
    is_inside = (probability >= 0) & (probability <= 1)
    return None if is_inside.all() else "a probability lies outside 0 to 1"


@step(t.REORDER_MODELS)
def reorder_models(
    user_features: LazyTable,
    datetime_features: LazyTable,
    none_features: LazyTable,
    user_item_features: LazyTable,
    item_features: LazyTable,
    users: LazyTable,
    *,
    preset: str,
    seed: int,
    device: Device,
    scratch: Path | None,
) -> pa.Table:
    """The ensemble that gives each candidate's chance of being in the next order."""
    from recsys_assets.methods.reorder import fitting  # imports XGBoost

    features = ReorderFeatures(
        user_features, datetime_features, none_features, user_item_features, item_features
    )
    if why := fitting.why_too_few(features):
        note = f"Baskets use recent purchase rates, since no model can learn reordering: {why}."
        return Ensemble(
            "purchase rate", note=note, scale=fitting.rate_scale(features, PRESETS[preset].rate)
        ).to_table(t.REORDER_MODELS)
    members = fitting.fit(features, users, PRESETS[preset].reorder, seed, device, scratch)
    return Ensemble(f"{preset} ensemble", members).to_table(t.REORDER_MODELS)


@step(t.NONE_MODELS)
def none_models(
    user_features: LazyTable,
    datetime_features: LazyTable,
    none_features: LazyTable,
    users: LazyTable,
    *,
    preset: str,
    seed: int,
    device: Device,
    scratch: Path | None,
) -> pa.Table:
    """The ensemble that gives the chance that the next order holds no reorder at all."""
    from recsys_assets.methods.reorder import fitting  # imports XGBoost

    features = NoneFeatures(user_features, datetime_features, none_features)
    if why := fitting.why_too_few(features):
        note = f"None is the product of all misses, since a model cannot learn it: {why}."
        return Ensemble("product of misses", note=note).to_table(t.NONE_MODELS)
    members = fitting.fit(features, users, PRESETS[preset].none, seed, device, scratch)
    return Ensemble(f"{preset} ensemble", members).to_table(t.NONE_MODELS)


@step(t.REORDER_PREDICTIONS, checks=[probabilities_within_0_and_1])
def reorder_predictions(
    reorder_models: Ensemble,
    user_features: LazyTable,
    datetime_features: LazyTable,
    none_features: LazyTable,
    user_item_features: LazyTable,
    item_features: LazyTable,
    *,
    preset: str,
    device: Device,
) -> Columns:
    """The reorder ensemble's mean probability for each candidate."""
    features = ReorderFeatures(
        user_features, datetime_features, none_features, user_item_features, item_features
    )
    keys, inputs = features.rows(layer=0)
    if reorder_models.members:
        probability = reorder_models.on(device).predict(inputs)
    else:
        probability = inputs.column(PRESETS[preset].rate) * reorder_models.scale
    return {"user": keys["user"], "item": keys["item"], "probability": np.minimum(probability, 1)}


@step(t.NONE_PREDICTIONS, checks=[probabilities_within_0_and_1])
def none_predictions(
    none_models: Ensemble,
    user_features: LazyTable,
    datetime_features: LazyTable,
    none_features: LazyTable,
    reorder_predictions: LazyTable,
    *,
    device: Device,
) -> Columns:
    """The None ensemble's weighted probability for each next order."""
    keys, inputs = NoneFeatures(user_features, datetime_features, none_features).rows(layer=0)
    if none_models.members:
        probability = np.minimum(none_models.on(device).predict(inputs), 1)
    else:
        probability = selection.product_of_misses(reorder_predictions.arrays(), keys["user"])
    return {"user": keys["user"], "probability": probability}


@step(t.BASKETS, checks=[probabilities_within_0_and_1])
def baskets(
    reorder_predictions: Columns, none_predictions: Columns, unavailable: Columns
) -> Columns:
    """For each next order, the available items, and perhaps None, with the best expected F1."""
    barred = np.isin(reorder_predictions["item"], unavailable["item"])
    return selection.best_baskets(
        rows_of(reorder_predictions, ~barred),
        none_predictions["user"],
        none_predictions["probability"],
    )

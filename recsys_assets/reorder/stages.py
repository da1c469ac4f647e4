"""The stages of the goal `reorder`."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.sampling import draw, hash_text
from recsys_assets.models.ensemble import Ensemble
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.stage import stage
from recsys_assets.purchases.pairs import rows_of
from recsys_assets.reorder import model_inputs, pooled, selection, targets
from recsys_assets.reorder.examples import shard_examples
from recsys_assets.reorder.features import date_time, item, succession
from recsys_assets.reorder.features.user_item import RATE
from recsys_assets.reorder.model_inputs import NONE_TABLES, REORDER_TABLES
from recsys_assets.reorder.pooled import HISTORY_TABLES, with_layer
from recsys_assets.reorder.presets import PRESETS
from recsys_assets.storage import tables as t

MODEL_SETTINGS = ("preset", "seed")


def probabilities_within_0_and_1(table: pa.Table, ctx: Context) -> str | None:
    probability = table["probability"].to_numpy()
    return (
        None
        if np.all((probability >= 0) & (probability <= 1))
        else "a probability lies outside 0 to 1"
    )


@stage(t.LAYERS, t.TARGETS, reads=[t.ORDERS, t.USERS], settings=MODEL_SETTINGS)
def reorder_targets(ctx: Context) -> None:
    """The orders to predict, and the earlier ones that the preset learns from."""
    draws = draw(hash_text(ctx.read(t.USERS, ["user_id"])["user_id"]), ctx.settings.seed)
    orders = ctx.arrays(t.ORDERS, pooled.ORDER_COLUMNS)
    users = ctx.arrays(t.USERS, ["user", "purchases"])
    layers, rows = targets.plan(orders, users, draws, ctx.facts, PRESETS[ctx.settings.preset])
    ctx.write(t.LAYERS, dict(zip(t.LAYERS.columns, np.array(layers).T, strict=True)))
    ctx.write(t.TARGETS, rows)


@stage(t.ITEM_FEATURES, reads=[*HISTORY_TABLES, t.ITEMS], settings=["preset", "name_patterns"])
def item_features(ctx: Context) -> None:
    """How each item is bought and bought again, over all users' histories in each layer."""
    groups, catalogue, items = PRESETS[ctx.settings.preset].groups, _catalogue(ctx), ctx.facts.items
    layers: list[Columns] = []
    for sums in pooled.pooled(ctx, pooled.item_sums, "item"):
        dense = {name: np.bincount(sums["item"], values, items) for name, values in sums.items()}
        layers.append({"item": np.arange(items), **item.ITEM.compute(groups, dense, catalogue)})
    if "published" in groups:
        histograms = pooled.pooled(ctx, pooled.item_histograms, "distribution", "item", "value")
        layers = [
            own | item.spreads(cells, items) for own, cells in zip(layers, histograms, strict=True)
        ]
    ctx.write(t.ITEM_FEATURES, pa.concat_tables(map(with_layer, pooled.layers(ctx), layers)))


@stage(t.ITEM_PAIRS, reads=HISTORY_TABLES, settings=["preset"])
def item_pairs(ctx: Context) -> None:
    """Which items follow and replace which. Only the preset `competition` counts them."""
    if "published" not in PRESETS[ctx.settings.preset].groups:
        return ctx.write(t.ITEM_PAIRS, t.ITEM_PAIRS.empty())
    parts = []
    for layer in pooled.layers(ctx):
        histories = (pooled.shard_history(shard).in_layer(layer) for shard in ctx.shards())
        parts.append(with_layer(layer, succession.item_pairs(histories, ctx.facts.items)))
    return ctx.write(t.ITEM_PAIRS, pa.concat_tables(parts))


@stage(t.DATETIME_FEATURES, reads=[*HISTORY_TABLES, t.TARGETS])
def datetime_features(ctx: Context) -> None:
    """How busy each target's weekday and hour are."""
    parts, slots = [], pooled.pooled(ctx, pooled.time_slots, "dow", "hour")
    for layer, counts in zip(pooled.layers(ctx), slots, strict=True):
        target = ctx.arrays(t.TARGETS, layer=layer.number)
        features = date_time.datetime_features(target, counts)
        parts.append(with_layer(layer, {"user": target["user"], **features}))
    ctx.write(t.DATETIME_FEATURES, pa.concat_tables(parts))


@stage(
    t.USER_FEATURES,
    t.USER_ITEM_FEATURES,
    t.NONE_FEATURES,
    reads=[*HISTORY_TABLES, t.TARGETS, t.ITEMS, t.ITEM_FEATURES, t.ITEM_PAIRS],
    settings=[*MODEL_SETTINGS, "name_patterns"],
)
def per_user_features(ctx: Context) -> None:
    """What each user's own history says before each target, made in one pass over the shard."""
    layers = shard_examples(ctx, _catalogue(ctx))
    for table, parts in zip(ctx.stage.writes, zip(*layers, strict=True), strict=True):
        ctx.write(table, pa.concat_tables(parts))


@stage(t.REORDER_MODELS, reads=[*REORDER_TABLES, t.USERS], settings=MODEL_SETTINGS)
def reorder_models(ctx: Context) -> None:
    """The ensemble that gives each candidate's chance of being in the next order."""
    from recsys_assets.reorder import fitting

    if why := fitting.why_too_thin(ctx, t.USER_ITEM_FEATURES):
        note = f"Baskets use recent purchase rates, since no model can learn reordering: {why}."
        return Ensemble("purchase rate", note=note).write(ctx, t.REORDER_MODELS)
    recipe = PRESETS[ctx.settings.preset].reorder
    members = fitting.fit(ctx, t.USER_ITEM_FEATURES, model_inputs.reorder_rows, recipe)
    return Ensemble(f"{ctx.settings.preset} ensemble", members).write(ctx, t.REORDER_MODELS)


@stage(t.NONE_MODELS, reads=[*NONE_TABLES, t.USERS], settings=MODEL_SETTINGS)
def none_models(ctx: Context) -> None:
    """The ensemble that gives the chance that the next order holds no reorder at all."""
    from recsys_assets.reorder import fitting

    if why := fitting.why_too_thin(ctx, t.NONE_FEATURES):
        note = f"None is the product of all misses, since a model cannot learn it: {why}."
        return Ensemble("product of misses", note=note).write(ctx, t.NONE_MODELS)
    members = fitting.fit(
        ctx, t.NONE_FEATURES, model_inputs.none_rows, PRESETS[ctx.settings.preset].none
    )
    return Ensemble(f"{ctx.settings.preset} ensemble", members).write(ctx, t.NONE_MODELS)


@stage(
    t.REORDER_PREDICTIONS,
    reads=[*REORDER_TABLES, t.REORDER_MODELS],
    checks=[probabilities_within_0_and_1],
)
def reorder_predictions(ctx: Context) -> None:
    """The reorder ensemble's mean probability for each candidate."""
    model, (keys, inputs) = Ensemble.read(ctx, t.REORDER_MODELS), model_inputs.reorder_rows(ctx, 0)
    probability = np.minimum(model.predict(inputs) if model.members else inputs.column(RATE), 1)
    ctx.write(
        t.REORDER_PREDICTIONS,
        {"user": keys["user"], "item": keys["item"], "probability": probability},
    )


@stage(
    t.NONE_PREDICTIONS,
    reads=[*NONE_TABLES, t.NONE_MODELS, t.REORDER_PREDICTIONS],
    checks=[probabilities_within_0_and_1],
)
def none_predictions(ctx: Context) -> None:
    """The None ensemble's weighted probability for each next order."""
    model, (keys, inputs) = Ensemble.read(ctx, t.NONE_MODELS), model_inputs.none_rows(ctx, 0)
    if model.members:
        probability = np.minimum(model.predict(inputs), 1)
    else:
        probability = selection.product_of_misses(ctx.arrays(t.REORDER_PREDICTIONS), keys["user"])
    ctx.write(t.NONE_PREDICTIONS, {"user": keys["user"], "probability": probability})


@stage(
    t.BASKETS,
    reads=[t.REORDER_PREDICTIONS, t.NONE_PREDICTIONS, t.UNAVAILABLE],
    checks=[probabilities_within_0_and_1],
)
def baskets(ctx: Context) -> None:
    """For each next order, the available items, and perhaps None, with the best expected F1."""
    candidates, none = ctx.arrays(t.REORDER_PREDICTIONS), ctx.arrays(t.NONE_PREDICTIONS)
    candidates = rows_of(
        candidates, ~np.isin(candidates["item"], ctx.arrays(t.UNAVAILABLE)["item"])
    )
    ctx.write(t.BASKETS, selection.best_baskets(candidates, none["user"], none["probability"]))


def _catalogue(ctx: Context) -> Columns:
    items = ctx.read(t.ITEMS, ["item_name", "category", "department"])
    published = "published" in PRESETS[ctx.settings.preset].groups
    return item.catalogue(items, ctx.settings.name_patterns if published else {})

"""A shard's rows of the per-user feature tables, with their labels."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.sampling import draw, hash_text
from recsys_assets.pipeline.context import Context
from recsys_assets.purchases.pairs import rows_of
from recsys_assets.reorder.features.base import Scene
from recsys_assets.reorder.features.none import NONE
from recsys_assets.reorder.features.succession import lookups
from recsys_assets.reorder.features.user import USER
from recsys_assets.reorder.features.user_item import RATE, USER_ITEM
from recsys_assets.reorder.history import History
from recsys_assets.reorder.model_inputs import item_features
from recsys_assets.reorder.pooled import layers, shard_history, with_layer
from recsys_assets.reorder.presets import PRESETS, Preset
from recsys_assets.reorder.targets import Layer
from recsys_assets.storage.tables import ITEM_PAIRS, ITEMS, TARGETS, USERS

LEAST_KEPT = 0.015


def shard_examples(ctx: Context, catalogue: Columns) -> Iterator[list[pa.Table]]:
    """For each layer: its rows of the user, the user-item and the None features."""
    preset, whole = PRESETS[ctx.settings.preset], shard_history(ctx)
    user_hashes = hash_text(ctx.read(USERS, ["user_id"])["user_id"])
    item_hashes = hash_text(ctx.read(ITEMS, ["item_id"])["item_id"])
    for layer in layers(ctx):
        users, candidates, nones = _examples(whole, _scene(ctx, whole, layer, catalogue), preset)
        if layer.number and preset.thin_below:
            user = user_hashes[np.searchsorted(whole.users, candidates["user"])]
            draws = draw(
                3 * user + item_hashes[candidates["item"]], ctx.settings.seed, layer.number
            )
            candidates = _thin(candidates, draws, preset.thin_below)
        yield [with_layer(layer, rows) for rows in (users, candidates, nones)]


def _scene(ctx: Context, whole: History, layer: Layer, catalogue: Columns) -> Scene:
    target = ctx.arrays(TARGETS, layer=layer.number)
    target = rows_of(target, np.isin(target["user"], whole.users))
    history = whole.until(np.searchsorted(whole.users, target["user"]), target["order_number"] - 1)
    scene = Scene(history, target, catalogue, item_features(ctx, layer.number))
    if "published" in PRESETS[ctx.settings.preset].groups:
        scene.item_pairs = lookups(ctx.arrays(ITEM_PAIRS, layer=layer.number), ctx.facts.items)
    return scene


def _examples(whole: History, scene: Scene, preset: Preset) -> tuple[Columns, Columns, Columns]:
    history, user = scene.history, scene.history.users
    features = USER_ITEM.compute(preset.groups, scene)
    label = _in_target(whole, scene)
    keys = {"user": user[history.pairs.user], "item": history.pairs.item}
    is_none = (segments.total(label, history.pair_starts) == 0).astype(np.int8)
    return (
        {"user": user, **USER.compute(preset.groups, scene)},
        {**keys, "label": label, "weight": np.ones(len(label), np.float32), **features},
        {"user": user, "label": is_none, **NONE.compute(preset.groups, scene, features)},
    )


def _thin(candidates: Columns, draws: Array, below: float) -> Columns:
    """Most candidates are long shots that were not bought, and a few of those teach as much as all.
    Dropping the others raises the odds by `weight`, which training takes into account."""
    kept = np.clip(candidates[RATE] / np.float32(below), LEAST_KEPT, 1)
    return rows_of(candidates | {"weight": 1 / kept}, (draws < kept) | (candidates["label"] == 1))


def _in_target(whole: History, scene: Scene) -> Array:
    """A candidate's purchase in the target is the line after its last one in the history."""
    pairs = scene.history.pairs
    user = np.searchsorted(whole.users, scene.history.users)[pairs.user]
    pair = segments.find(whole.pair_starts, whole.pairs.item, user, pairs.item)
    following = np.minimum(whole.pairs.starts[pair] + pairs.count, whole.pairs.starts[pair + 1] - 1)
    number = whole.pairs.lines["order_number"][following]
    return (number == scene.of_user(scene.target["order_number"])).astype(np.int8)

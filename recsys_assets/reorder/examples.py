"""One layer's rows of the per-user feature tables, with their labels."""

from typing import NamedTuple

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.sampling import draw
from recsys_assets.purchases.pairs import rows_of
from recsys_assets.reorder.features.base import Scene
from recsys_assets.reorder.features.none import NONE
from recsys_assets.reorder.features.user import USER
from recsys_assets.reorder.features.user_item import RATE, USER_ITEM
from recsys_assets.reorder.history import History
from recsys_assets.reorder.presets import Preset

LEAST_KEPT = 0.015


class Examples(NamedTuple):
    users: Columns
    candidates: Columns
    nones: Columns


def before_targets(whole: History, target: Columns) -> History:
    return whole.until(np.searchsorted(whole.users, target["user"]), target["order_number"] - 1)


def examples(whole: History, scene: Scene, preset: Preset) -> Examples:
    history, user = scene.history, scene.history.users
    features = USER_ITEM.compute(preset.groups, scene)
    label = _in_target(whole, scene)
    keys = {"user": user[history.pairs.user], "item": history.pairs.item}
    is_none = (segments.total(label, history.pair_starts) == 0).astype(np.int8)
    return Examples(
        {"user": user, **USER.compute(preset.groups, scene)},
        {**keys, "label": label, "weight": np.ones(len(label), np.float32), **features},
        {"user": user, "label": is_none, **NONE.compute(preset.groups, scene, features)},
    )


def thin(candidates: Columns, hashes: Array, below: float, *salts: int) -> Columns:
    """Most candidates are long shots that were not bought, and a few of those teach as much as all.
    Dropping the others raises the odds by `weight`, which training takes into account."""
    kept = np.clip(candidates[RATE] / np.float32(below), LEAST_KEPT, 1)
    chosen = (draw(hashes, *salts) < kept) | (candidates["label"] == 1)
    return rows_of(candidates | {"weight": 1 / kept}, chosen)


def _in_target(whole: History, scene: Scene) -> Array:
    """A candidate's purchase in the target is the line after its last one in the history."""
    pairs = scene.history.pairs
    user = np.searchsorted(whole.users, scene.history.users)[pairs.user]
    pair = segments.find(whole.pair_starts, whole.pairs.item, user, pairs.item)
    following = np.minimum(whole.pairs.starts[pair] + pairs.count, whole.pairs.starts[pair + 1] - 1)
    number = whole.pairs.lines["order_number"][following]
    return (number == scene.of_user(scene.target["order_number"])).astype(np.int8)

"""A shard's rows of the per-user feature tables, with their labels."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.reorder.features.base import Snapshot
from recsys_assets.methods.reorder.features.none import NONE
from recsys_assets.methods.reorder.features.succession import lookups
from recsys_assets.methods.reorder.features.user import USER
from recsys_assets.methods.reorder.features.user_item import USER_ITEM
from recsys_assets.methods.reorder.history import History
from recsys_assets.methods.reorder.presets import Preset

LEAST_KEPT = 0.015


def layer_examples(
    whole: History,
    targets: Columns,
    catalogue: Columns,
    item_features: Columns,
    item_pairs: Columns,
    preset: Preset,
) -> tuple[Columns, Columns, Columns]:
    """One layer's rows of the user, the user-item and the None features."""
    target = rows_of(targets, np.isin(targets["user"], whole.users))
    history = whole.until(np.searchsorted(whole.users, target["user"]), target["order_number"] - 1)
    snapshot, user = Snapshot(history, target, catalogue, item_features), history.users
    if "published" in preset.groups:
        snapshot.item_pairs = lookups(item_pairs, len(catalogue["category"]))
    features = USER_ITEM.compute(preset.groups, snapshot)
    label = _in_target(whole, snapshot)
    keys = {"user": user[history.pairs.user], "item": history.pairs.item}
    is_none = (segments.total(label, history.pair_starts) == 0).astype(np.int8)
    return (
        {"user": user, **USER.compute(preset.groups, snapshot)},
        {**keys, "label": label, "weight": np.ones(len(label), np.float32), **features},
        {"user": user, "label": is_none, **NONE.compute(preset.groups, snapshot, features)},
    )


def downsample(candidates: Columns, draws: Array, preset: Preset) -> Columns:
    """Most candidates are unlikely and were not bought, and a few of those say as much as all.
    Dropping the others raises the odds by `weight`, which training takes into account."""
    kept = np.clip(candidates[preset.rate] / np.float32(preset.downsample_below), LEAST_KEPT, 1)
    return rows_of(candidates | {"weight": 1 / kept}, (draws < kept) | (candidates["label"] == 1))


def _in_target(whole: History, snapshot: Snapshot) -> Array:
    """A candidate's purchase in the target is the line after its last one in the history."""
    pairs = snapshot.history.pairs
    user = np.searchsorted(whole.users, snapshot.history.users)[pairs.user]
    pair = segments.find(whole.pair_starts, whole.pairs.item, user, pairs.item)
    following = np.minimum(whole.pairs.starts[pair] + pairs.count, whole.pairs.starts[pair + 1] - 1)
    number = whole.pairs.lines["order_number"][following]
    return (number == snapshot.of_user(snapshot.target["order_number"])).astype(np.int8)

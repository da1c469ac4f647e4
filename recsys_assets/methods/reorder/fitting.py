"""Trains an ensemble to a recipe, on the stored layers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import draw
from recsys_assets.methods.models.ensemble import Ensemble, Member
from recsys_assets.methods.models.training import Batch, TrainingSet, batches_of
from recsys_assets.methods.purchases.user_sample import user_hashes
from recsys_assets.methods.reorder.model_inputs import NoneFeatures
from recsys_assets.methods.reorder.presets import Recipe
from recsys_assets.storage.lazy import LazyTable

LEAST_USERS, LEAST_OF_EACH_LABEL = 30, 50
PRIOR_REORDERS = 1.0
BYTES_IN_MEMORY = 2 << 30
FIRST_FIT_ROUNDS = 60
MANY_LAYERS = 6


@dataclass
class StoredBatches:
    """Read from the feature tables anew on each pass."""

    features: NoneFeatures
    layers: Sequence[int]
    hashes: Array  # by user
    names: Sequence[str]

    def __iter__(self) -> Iterator[Batch]:
        for shard in self.features.shards():
            # Only small data has many layers, and reading each by itself would be most of the work.
            own = shard.held() if len(self.layers) >= MANY_LAYERS else shard
            for keys, inputs in map(own.rows, self.layers):
                downsampling = keys.get("weight", np.ones(len(inputs), np.float32))
                hashes = self.hashes[keys["user"]]
                yield from batches_of(
                    inputs.chunks(self.names), keys["label"], hashes, downsampling
                )


def why_too_few(features: NoneFeatures) -> str | None:
    shards = (shard.read("layer", "user", "label") for shard in features.labelled.shards())
    past = pa.concat_tables(rows.filter(rows["layer"].to_numpy() > 0) for rows in shards)
    label, users = past["label"].to_numpy(), past["user"].unique()
    if len(users) < LEAST_USERS:
        return f"only {len(users)} users have an earlier order to learn from"
    if min(label.sum(), len(label) - label.sum()) < LEAST_OF_EACH_LABEL:
        return (
            f"it happened in {label.sum():,} of {len(label):,} past cases, which is too one-sided"
        )
    return None


def rate_scale(features: NoneFeatures, rate: str) -> float:
    """How much of what the purchase rates promised came true. In some shops nobody reorders."""
    happened = promised = PRIOR_REORDERS
    layers = np.unique(features.labelled.arrays("layer")["layer"])
    for shard, layer in product(features.shards(), layers[layers > 0]):
        keys, inputs = shard.rows(int(layer))
        happened += keys["label"].sum(dtype=float)
        promised += np.nansum(inputs.column(rate) * keys["weight"], dtype=float)
    return min(happened / promised, 1)


def fit(
    features: NoneFeatures,
    users: LazyTable,
    recipe: Recipe,
    seed: int,
    device: Device,
    scratch: Path | None,
) -> list[Member]:
    layer = features.labelled.arrays("layer")["layer"]
    layers, rows = [int(n) for n in np.unique(layer) if n], int(np.count_nonzero(layer))
    names = next(features.shards()).rows(layers[-1]).inputs.names
    names = [name for name in names if not re.match(recipe.skips, name)]
    stored = StoredBatches(features, layers, user_hashes(users), names)
    if recipe.inputs and recipe.inputs < len(names):
        stored = replace(stored, names=_most_important(stored, rows, recipe, seed, device))
    if 4 * rows * len(stored.names) < BYTES_IN_MEMORY:
        data = TrainingSet(list(stored), stored.names, device, None, recipe.quick_bins)
    else:
        spill = scratch if device.name == "cpu" else None  # XGBoost pages from disk only there
        data = TrainingSet(stored, stored.names, device, spill, recipe.quick_bins)
    hashes, user_of_row = np.unique(data.group, return_inverse=True)

    members, total = [], sum(run.weight for run in recipe.runs)
    for run in recipe.runs:
        models = 1 if rows >= recipe.rows_for_one else run.models
        for model in range(models):
            salts = (seed, run.seed, model)
            draws = draw(hashes, *salts)
            held_out = (draws <= np.quantile(draws, recipe.held_out))[user_of_row]
            own_seed = int(np.random.SeedSequence(salts).generate_state(1)[0])
            parameters = {**recipe.parameters, "eta": run.eta, "seed": own_seed}
            booster, loss = data.fit(
                parameters, run.rounds, held_out=held_out, patience=run.patience
            )
            members.append(Member(booster, run.weight / total / models, loss))
    return members


def _most_important(
    stored: StoredBatches, rows: int, recipe: Recipe, seed: int, device: Device
) -> list[str]:
    """By a first fit on every column, and on as many of the rows as fit in memory."""
    step = 1 + 4 * rows * len(stored.names) // BYTES_IN_MEMORY
    sample = [Batch(*(part[::step].copy() for part in batch)) for batch in stored]
    data = TrainingSet(sample, stored.names, device, None, recipe.quick_bins)
    booster, _ = data.fit({**recipe.parameters, "eta": 0.1, "seed": seed}, FIRST_FIT_ROUNDS)
    gain = Ensemble("", [Member(booster)]).importance()
    return sorted(stored.names, key=lambda name: -gain.get(name, 0))[: recipe.inputs]

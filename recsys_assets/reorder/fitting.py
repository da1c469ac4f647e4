"""Trains an ensemble to a recipe, on the stored layers."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import draw, hash_text
from recsys_assets.models.ensemble import Ensemble, Member
from recsys_assets.models.training import Batch, TrainingSet, batches_of
from recsys_assets.pipeline.context import Context
from recsys_assets.reorder.model_inputs import Rows
from recsys_assets.reorder.presets import Recipe
from recsys_assets.storage.store import FolderStore
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import USERS

LEAST_USERS, LEAST_OF_EACH_LABEL = 30, 50
BYTES_IN_MEMORY = 2 << 30
FIRST_FIT_ROWS, FIRST_FIT_ROUNDS = 200_000, 60


@dataclass
class StoredBatches:
    """Read from the feature tables anew on each pass."""

    ctx: Context
    rows_of_layer: Callable[[Context, int], Rows]
    layers: Sequence[int]
    hashes: Array  # by user
    names: Sequence[str]

    def __iter__(self) -> Iterator[Batch]:
        for shard, layer in product(self.ctx.shards(), self.layers):
            keys, inputs = self.rows_of_layer(shard, layer)
            thinning = keys.get("weight", np.ones(len(inputs), np.float32))
            yield from batches_of(
                inputs.chunks(self.names), keys["label"], self.hashes[keys["user"]], thinning
            )


def why_too_thin(ctx: Context, table: Table) -> str | None:
    rows = ctx.arrays(table, ["layer", "user", "label"])
    label, users = rows["label"][rows["layer"] > 0], np.unique(rows["user"][rows["layer"] > 0])
    if len(users) < LEAST_USERS:
        return f"only {len(users)} users have an earlier order to learn from"
    if min(label.sum(), len(label) - label.sum()) < LEAST_OF_EACH_LABEL:
        return (
            f"it happened in {label.sum():,} of {len(label):,} past cases, which is too one-sided"
        )
    return None


def fit(
    ctx: Context, table: Table, rows_of_layer: Callable[[Context, int], Rows], recipe: Recipe
) -> list[Member]:
    layer = ctx.arrays(table, ["layer"])["layer"]
    layers, rows = [int(n) for n in np.unique(layer) if n], int(np.count_nonzero(layer))
    names = rows_of_layer(ctx.shards()[0], layers[-1]).inputs.names
    names = [name for name in names if not re.match(recipe.skips, name)]
    hashes = hash_text(ctx.read(USERS, ["user_id"])["user_id"])
    stored = StoredBatches(ctx, rows_of_layer, layers, hashes, names)
    if recipe.inputs and recipe.inputs < len(names):
        stored = replace(stored, names=_most_important(ctx, stored, rows, recipe))
    if 4 * rows * len(stored.names) < BYTES_IN_MEMORY:
        data = TrainingSet(list(stored), stored.names, ctx.device)
    else:
        # XGBoost pages from disk on the CPU only, and a run in memory has no folder to page to.
        can_spill = isinstance(ctx.store, FolderStore) and ctx.device.name == "cpu"
        spill = ctx.folder_store.folder.scratch_file() if can_spill else None
        data = TrainingSet(stored, stored.names, ctx.device, spill)
    users, user_of_row = np.unique(data.group, return_inverse=True)

    members, total = [], sum(run.weight for run in recipe.runs)
    for run in recipe.runs:
        for model in range(run.models):
            salts = (ctx.settings.seed, run.seed, model)
            draws = draw(users, *salts)
            held_out = (draws <= np.quantile(draws, recipe.held_out))[user_of_row]
            seed = int(np.random.SeedSequence(salts).generate_state(1)[0])
            parameters = {**recipe.parameters, "eta": run.eta, "seed": seed}
            booster, loss = data.fit(
                parameters, run.rounds, held_out=held_out, patience=run.patience
            )
            members.append(Member(booster, run.weight / total / run.models, loss))
    return members


def _most_important(ctx: Context, stored: StoredBatches, rows: int, recipe: Recipe) -> list[str]:
    step = 1 + rows // FIRST_FIT_ROWS
    sample = [Batch(*(part[::step].copy() for part in batch)) for batch in stored]
    parameters = {**recipe.parameters, "eta": 0.1, "seed": ctx.settings.seed}
    booster, _ = TrainingSet(sample, stored.names, ctx.device).fit(parameters, FIRST_FIT_ROUNDS)
    gain = Ensemble("", [Member(booster)]).importance()
    return sorted(stored.names, key=lambda name: -gain.get(name, 0))[: recipe.inputs]

"""One user's list and basket, with the features that drove each item."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array
from recsys_assets.errors import InputError
from recsys_assets.exports.readable import readable
from recsys_assets.models.ensemble import Ensemble
from recsys_assets.models.feature_words import in_words, kind_in_words
from recsys_assets.models.inputs import MISSING, Inputs
from recsys_assets.pipeline.context import Context
from recsys_assets.recommend.batches import batches, candidates_of
from recsys_assets.recommend.features import features
from recsys_assets.recommend.market import Market
from recsys_assets.reorder import model_inputs
from recsys_assets.reorder.selection import NONE_ITEM
from recsys_assets.storage import tables as t

DRIVERS = 3


@dataclass
class Explanation:
    method: str
    rows: list[dict]  # the stored rows with real ids, and `drivers`: a list of phrases


def find_user(ctx: Context, user_id: str) -> tuple[Context, int]:
    """The context of the user's shard, and their number."""
    wanted = user_id.strip().lower() if "@" in user_id else user_id.strip()
    for shard in ctx.shards():
        users = shard.read(t.USERS, ["user", "user_id"])
        if (row := pc.index(users["user_id"], wanted).as_py()) >= 0:
            return replace(ctx, shard=shard.shard), users["user"][row].as_py()
    raise InputError(f"There is no user '{user_id}'. Give the id as it stands in the exports.")


def explain_trending(ctx: Context, user: int) -> Explanation:
    return _explained(ctx, "trending", ctx.read(t.TRENDING_LISTS, user=user), {})


def explain_list(ctx: Context, user: int) -> Explanation:
    model = Ensemble.read(ctx, t.RANKER)
    chosen = ctx.read(t.RECOMMENDATIONS, user=user)
    drivers: dict[int, list[str]] = {}
    if model.members:
        (shopper,) = batches(ctx, user=user)
        rows = candidates_of(shopper, ctx.arrays(t.CANDIDATES, user=user))
        drivers = _drivers(model, features(shopper, Market.stored(ctx), rows), rows["item"], chosen)
    return _explained(ctx, model.method, chosen, drivers)


def explain_basket(ctx: Context, user: int) -> Explanation:
    model, none_model = Ensemble.read(ctx, t.REORDER_MODELS), Ensemble.read(ctx, t.NONE_MODELS)
    chosen = ctx.read(t.BASKETS, user=user)
    drivers: dict[int, list[str]] = {}
    if len(chosen) and model.members:
        keys, inputs = model_inputs.reorder_rows(ctx, 0, user=user)
        drivers |= _drivers(model, inputs, keys["item"], chosen)
    if len(chosen) and none_model.members:
        inputs = model_inputs.none_rows(ctx, 0, user=user).inputs
        drivers |= _drivers(none_model, inputs, np.array([NONE_ITEM]), chosen)
    return _explained(ctx, model.method, chosen, drivers)


def _drivers(
    model: Ensemble, inputs: Inputs, item: Array, chosen: pa.Table
) -> dict[int, list[str]]:
    """For each chosen item, the features that raised its score the most."""
    shown = np.isin(item, chosen["item"].to_numpy())
    if not shown.any():
        return {}
    matrix, names = inputs.matrix(model.names)[shown], model.names
    pushes = model.contributions(matrix) * (matrix > MISSING / 2)
    rows = zip(item[shown], matrix, pushes, strict=True)
    return {int(key): _phrases(names, values, push) for key, values, push in rows}


def _phrases(names: list[str], values: Array, push: Array) -> list[str]:
    """One for each kind of feature."""
    by_kind: dict[str, str] = {}
    for at in np.argsort(-push)[: np.count_nonzero(push > 0)]:
        by_kind.setdefault(
            kind_in_words(names[at]), f"{in_words(names[at])}: {_number(values[at])}"
        )
        if len(by_kind) == DRIVERS:
            break
    return list(by_kind.values())


def _number(value: float) -> str:
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) >= 1 else f"{value:.2g}"


def _explained(
    ctx: Context, method: str, chosen: pa.Table, drivers: dict[int, list[str]]
) -> Explanation:
    rows = zip(readable(ctx, chosen).to_pylist(), chosen["item"].to_pylist(), strict=True)
    return Explanation(method, [row | {"drivers": drivers.get(item, [])} for row, item in rows])

"""Joins the stored feature tables into the two models' inputs."""

import re
from typing import NamedTuple

import numpy as np

from recsys_assets.compute.kernel import Columns
from recsys_assets.models.inputs import Inputs
from recsys_assets.pipeline.context import Context
from recsys_assets.purchases.pairs import rows_of
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import (
    DATETIME_FEATURES,
    ITEM_FEATURES,
    NONE_FEATURES,
    USER_FEATURES,
    USER_ITEM_FEATURES,
)

NONE_TABLES = (USER_FEATURES, DATETIME_FEATURES, NONE_FEATURES)
REORDER_TABLES = (*NONE_TABLES, USER_ITEM_FEATURES, ITEM_FEATURES)
NONE_MODEL_ONLY = re.compile("user_order_size_|item_|aisle_|before_to_after_")


class Rows(NamedTuple):
    keys: Columns  # the table's declared columns, such as user, item and label
    inputs: Inputs


def none_rows(ctx: Context, layer: int, **where: int) -> Rows:
    keys, summaries = _split(ctx, NONE_FEATURES, layer, **where)
    _, user = _split(ctx, USER_FEATURES, layer, **where)
    everyone, times = _split(ctx, DATETIME_FEATURES, layer, **where)
    time = rows_of(times, np.searchsorted(everyone["user"], keys["user"]))
    return Rows(keys, Inputs(user | time | summaries))


def reorder_rows(ctx: Context, layer: int, **where: int) -> Rows:
    targets = none_rows(ctx, layer, **where)
    user = {n: v for n, v in targets.inputs.own.items() if not NONE_MODEL_ONLY.match(n)}
    keys, own = _split(ctx, USER_ITEM_FEATURES, layer, **where)
    of_user = np.searchsorted(targets.keys["user"], keys["user"])
    return Rows(keys, Inputs(own, [(user, of_user), (item_features(ctx, layer), keys["item"])]))


def item_features(ctx: Context, layer: int) -> Columns:
    return _split(ctx, ITEM_FEATURES, layer)[1]


def _split(ctx: Context, table: Table, layer: int, **where: int) -> tuple[Columns, Columns]:
    features = ctx.arrays(table, None, layer=layer, **where)
    return {name: features.pop(name) for name in table.columns}, features

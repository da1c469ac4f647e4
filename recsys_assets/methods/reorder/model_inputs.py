"""Joins the stored feature tables into the two models' inputs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.models.inputs import Inputs
from recsys_assets.storage.lazy import LazyTable

KEYS = ("layer", "user", "item", "label", "weight")
NONE_MODEL_ONLY = re.compile("user_order_size_|item_|aisle_|before_to_after_")


class Rows(NamedTuple):
    keys: Columns
    inputs: Inputs


@dataclass(frozen=True)
class NoneFeatures:
    """The tables from which the None model takes a row for each target."""

    users: LazyTable
    times: LazyTable
    summaries: LazyTable

    @property
    def labelled(self) -> LazyTable:
        return self.summaries

    def rows(self, layer: int) -> Rows:
        keys, summaries = in_layer(self.summaries, layer)
        _, user = in_layer(self.users, layer)
        everyone, times = in_layer(self.times, layer)
        time = rows_of(times, np.searchsorted(everyone["user"], keys["user"]))
        return Rows(keys, Inputs(user | time | summaries))

    def shards(self) -> Iterator[Self]:
        for number in range(len(self.users.shards())):
            yield type(self)(*(getattr(self, each.name).shard(number) for each in fields(self)))

    def held(self) -> Self:
        return type(self)(*(getattr(self, each.name).held() for each in fields(self)))


@dataclass(frozen=True)
class ReorderFeatures(NoneFeatures):
    """With those from which the reorder model takes a row for each of the target's candidates."""

    user_items: LazyTable
    items: LazyTable

    @property
    def labelled(self) -> LazyTable:
        return self.user_items

    def rows(self, layer: int) -> Rows:
        targets = super().rows(layer)
        user = {n: v for n, v in targets.inputs.own.items() if not NONE_MODEL_ONLY.match(n)}
        (keys, own), (_, item) = in_layer(self.user_items, layer), in_layer(self.items, layer)
        of_user = np.searchsorted(targets.keys["user"], keys["user"])
        return Rows(keys, Inputs(own, [(user, of_user), (item, keys["item"])]))


def in_layer(table: LazyTable, layer: int) -> tuple[Columns, Columns]:
    """A feature table's keys, and its features."""
    features = table.where(layer=layer).arrays()
    return {name: features.pop(name) for name in KEYS if name in features}, features

"""One user's list and basket, with the features that drove each item."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array
from recsys_assets.deliver.stored import StoredTables
from recsys_assets.errors import InputError
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.models.glossary import in_words, kind_in_words
from recsys_assets.methods.models.inputs import MISSING, Inputs
from recsys_assets.methods.recommend import tables as recommend
from recsys_assets.methods.recommend.batches import candidates_of
from recsys_assets.methods.recommend.features import features
from recsys_assets.methods.recommend.histories import PURCHASE_COLUMNS, USER_COLUMNS, Histories
from recsys_assets.methods.recommend.shop_signals import ShopSignals
from recsys_assets.methods.reorder import (
    feature_steps,  # noqa: F401 (its features bring their words)
)
from recsys_assets.methods.reorder import tables as reorder
from recsys_assets.methods.reorder.model_inputs import NoneFeatures, ReorderFeatures
from recsys_assets.methods.reorder.selection import NONE_ITEM
from recsys_assets.methods.trending.tables import QUOTIENT
from recsys_assets.steps.parameters import call
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import ITEMS, PURCHASES, USERS

DRIVERS = 3


@dataclass
class Explanation:
    method: str
    rows: list[dict]  # the stored rows with real ids, and `drivers`: a list of phrases


class UserResults:
    """What is stored about one user, in one table of results and those that it was made from."""

    def __init__(self, stored: StoredTables, user_id: str) -> None:
        self.stored = stored
        wanted = user_id.strip().lower() if "@" in user_id else user_id.strip()
        for number, shard in enumerate(stored.open(USERS).shards()):
            users = shard.read("user", "user_id")
            if (row := pc.index(users["user_id"], wanted).as_py()) >= 0:
                self.shard, self.user = number, users["user"][row].as_py()
                self.chosen = self.open(stored.result).read()
                return
        raise InputError(f"There is no user '{user_id}'. Give the id as it stands in the exports.")

    def open(self, table: Table) -> LazyTable:
        rows = self.stored.open(table).shard(self.shard)
        return rows.where(user=self.user) if "user" in table.columns else rows

    def explained(self, method: str, drivers: dict[int, list[str]]) -> Explanation:
        rows = self.stored.readable(self.chosen.drop_columns("user")).to_pylist()
        pairs = zip(rows, self.chosen["item"].to_pylist(), strict=True)
        return Explanation(
            method, [row | {"drivers": drivers.get(item, [])} for row, item in pairs]
        )


def explain_trending(user: UserResults) -> Explanation:
    return user.explained("trending", {})


def explain_list(user: UserResults) -> Explanation:
    model, drivers = Ensemble.from_table(user.open(recommend.RANKER).read()), {}
    if model.members:
        own = user.open(USERS).arrays(*USER_COLUMNS), user.open(PURCHASES).arrays(*PURCHASE_COLUMNS)
        history = Histories.of(*own, user.stored.facts.last_day)
        tables = (
            recommend.ITEM_SIGNALS,
            recommend.CO_PURCHASES,
            recommend.SEGMENT_SALES,
            QUOTIENT,
            ITEMS,
        )
        by_name = {table.name: user.open(table) for table in tables}
        shop = call(ShopSignals.of, by_name.__getitem__, user.stored.settings)
        rows = candidates_of(history, user.open(recommend.CANDIDATES).arrays())
        drivers = _drivers(model, features(history, shop, rows), rows["item"], user.chosen)
    return user.explained(model.method, drivers)


def explain_basket(user: UserResults) -> Explanation:
    model, none_model = (
        Ensemble.from_table(user.open(table).read())
        for table in (reorder.REORDER_MODELS, reorder.NONE_MODELS)
    )
    of_user = list(
        map(user.open, (reorder.USER_FEATURES, reorder.DATETIME_FEATURES, reorder.NONE_FEATURES))
    )
    of_item = map(user.open, (reorder.USER_ITEM_FEATURES, reorder.ITEM_FEATURES))
    drivers: dict[int, list[str]] = {}
    if len(user.chosen) and model.members:
        keys, inputs = ReorderFeatures(*of_user, *of_item).rows(layer=0)
        drivers |= _drivers(model, inputs, keys["item"], user.chosen)
    if len(user.chosen) and none_model.members:
        inputs = NoneFeatures(*of_user).rows(layer=0).inputs
        drivers |= _drivers(none_model, inputs, np.array([NONE_ITEM]), user.chosen)
    return user.explained(model.method, drivers)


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

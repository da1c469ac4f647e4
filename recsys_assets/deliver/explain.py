"""One user's results, or one item's, with what drove them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets import __version__
from recsys_assets.compute.kernel import Array
from recsys_assets.deliver.exports.customers import outlooks
from recsys_assets.deliver.readable import stored_id
from recsys_assets.deliver.stored import StoredTables
from recsys_assets.errors import InputError
from recsys_assets.methods import discover, recommend
from recsys_assets.methods.customers.model import CUSTOMER_MODEL, CustomerModel, Snapshot, Target
from recsys_assets.methods.customers.visits import Visits
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.models.glossary import in_words, kind_in_words
from recsys_assets.methods.models.inputs import MISSING, Inputs
from recsys_assets.methods.ranking.batches import Shard
from recsys_assets.methods.ranking.candidates import Sources
from recsys_assets.methods.ranking.features import features
from recsys_assets.methods.ranking.tables import CO_PURCHASES, ITEM_SIGNALS, SEGMENT_SALES
from recsys_assets.methods.related.steps import RELATED_ITEMS, RELATED_MODEL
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
from recsys_assets.storage.tables import FACTS, ITEMS, PURCHASES, USERS

DRIVERS = 3


@dataclass
class Explanation:
    method: str
    rows: list[dict]  # the stored rows with real ids, and `drivers`: a list of phrases


class UserResults:
    """What is stored about one user, in one table of results and those that it was made from."""

    def __init__(self, stored: StoredTables, user_id: str) -> None:
        self.stored = stored
        wanted = stored_id(user_id)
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
    return _explain_ranked(user, recommend.RANKER, user.stored.settings.new_items_only)


def explain_discoveries(user: UserResults) -> Explanation:
    return _explain_ranked(user, discover.RANKER, new_only=True)


def explain_named(user: UserResults) -> Explanation:
    return user.explained("due items, then new ones", {})


def _explain_ranked(user: UserResults, ranker: Table, new_only: bool) -> Explanation:
    model, drivers = Ensemble.from_table(user.open(ranker).read()), {}
    # Another release's model may ask for features that are no longer made.
    if model.members and user.stored.receipt.get("release") == __version__:
        tables = (
            USERS,
            PURCHASES,
            FACTS,
            ITEMS,
            QUOTIENT,
            ITEM_SIGNALS,
            CO_PURCHASES,
            SEGMENT_SALES,
        )
        by_name = {table.name: user.open(table) for table in tables}
        (interests,) = call(Shard, by_name.__getitem__, user.stored.settings).batches()
        rows = Sources(interests.shop, new_only).candidates(interests)
        drivers = _drivers(
            model, features(interests, rows, new_only), rows["item"], user.chosen["item"].to_numpy()
        )
    return user.explained(model.method, drivers)


def explain_customer(user: UserResults) -> Explanation:
    model, settings = (
        CustomerModel.from_table(user.open(CUSTOMER_MODEL).read()),
        user.stored.settings,
    )
    rows, drivers = pa.table(outlooks(user.chosen)).to_pylist(), []
    trees = model.trees_for(Target("chance", settings.chance_days))
    if rows and trees:
        visits = Visits.of(user.open(PURCHASES).arrays(), user.stored.facts.last_day)
        only = np.zeros(1, int)
        drivers = _drivers(trees, Snapshot(visits, model.formulas).inputs(), only, only)[0]
    days = {name: getattr(settings, name) for name in ("chance_days", "value_days")}
    return Explanation(model.trees.method, [row | days | {"drivers": drivers} for row in rows])


def explain_item(stored: StoredTables, item_id: str) -> Explanation:
    """Its related items, each with the orders that back it."""
    stored.facts  # noqa: B018 (which fails if only other goals have run on the latest data)
    item = pc.index(stored.open(ITEMS).read("item_id")["item_id"], item_id.strip()).as_py()
    if item < 0:
        raise InputError(f"There is no item '{item_id}'. Give the id as it stands in the exports.")
    rows = (
        stored.open(RELATED_ITEMS)
        .where(item=item)
        .read("rank", "other_item", "score", "shared_orders")
    )
    named = stored.readable(rows.rename_columns({"other_item": "item"})).to_pylist()
    method = stored.open(RELATED_MODEL).read("method")["method"][0].as_py()
    return Explanation(
        method,
        [
            row | {"reason": f"in {row['shared_orders']:,} recent order(s) with it", "drivers": []}
            for row in named
        ],
    )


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
    chosen = user.chosen["item"].to_numpy()
    if len(user.chosen) and model.members:
        keys, inputs = ReorderFeatures(*of_user, *of_item).rows(layer=0)
        drivers |= _drivers(model, inputs, keys["item"], chosen)
    if len(user.chosen) and none_model.members:
        inputs = NoneFeatures(*of_user).rows(layer=0).inputs
        drivers |= _drivers(none_model, inputs, np.array([NONE_ITEM]), chosen)
    return user.explained(model.method, drivers)


def _drivers(model: Ensemble, inputs: Inputs, item: Array, chosen: Array) -> dict[int, list[str]]:
    """For each chosen item, the features that raised its score the most."""
    shown = np.isin(item, chosen)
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

"""The table and the step of the goal `lists`."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.lists.checks import lists_distinct_real
from recsys_assets.methods.lists.rules import Rules, RuleSettings
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.named.categories import allowed_items
from recsys_assets.methods.named.due import due_items
from recsys_assets.methods.ranking.batches import StoredShard
from recsys_assets.methods.ranking.candidates import Sources
from recsys_assets.methods.ranking.interests import Interests
from recsys_assets.methods.ranking.ranker import scored
from recsys_assets.settings import NamedList
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import step
from recsys_assets.storage.columns import TEXT, Column
from recsys_assets.storage.table import Table

NAMED_LISTS = Table(
    "named_lists",
    "One place in one of a user's named lists.",
    ("user",),
    ("rank", "item", "score", "reason"),
    "shard",
    unique=False,
    own_columns={"list": Column(TEXT, "The list's name in the settings.")},
)


@step(NAMED_LISTS, checks=[lists_distinct_real], needs_dates=True)
def named_lists(
    discovery_ranker: Ensemble,
    shard: StoredShard,
    items: Annotated[pa.Table, Only("listable", "category", "department")],
    unavailable: Columns,
    *,
    lists: dict[str, NamedList],
    rule_settings: RuleSettings,
    device: Device,
) -> pa.Table:
    """Each list's slots: items that are due again, then the ranker's best new ones."""
    general, parts = Rules.of(items, unavailable, rule_settings), [NAMED_LISTS.empty()]
    for name, recipe in lists.items():
        rules = rules_of(name, recipe, general, items)
        sources = Sources(shard.shop, True, rules.available)
        rows = shard.in_batches(partial(_fill, recipe, rules, sources, discovery_ranker.on(device)))
        parts.append(NAMED_LISTS.conform(rows.append_column("list", pa.repeat(name, len(rows)))))
    return pa.concat_tables(parts).sort_by("user")


def rules_of(name: str, recipe: NamedList, general: Rules, items: pa.Table) -> Rules:
    available = general.available & allowed_items(name, recipe, items)
    return replace(general, top_k=recipe.new + recipe.again, available=available)


def _fill(
    recipe: NamedList, rules: Rules, sources: Sources, ranker: Ensemble, users: Interests
) -> Columns:
    new = scored(ranker, users, sources.candidates(users), new_only=True) if recipe.new else None
    return fill_slots(recipe, rules, users, due_items(users), new)


def fill_slots(
    recipe: NamedList, rules: Rules, users: Interests, own: Columns, new: Columns | None
) -> Columns:
    """From scores between 0 and 1. New items also take the slots that a user's own cannot fill."""
    numbers, pairs = np.arange(len(users.histories), dtype=np.int32), users.histories.pairs
    again = replace(rules, top_k=recipe.again).lists(numbers, own)
    if new is None:
        return again
    taken = sparse.matrix(again["user"], again["item"], 1, users.bought.shape)
    others = sparse.values_at(taken, pairs.user, pairs.item) == 0
    again["score"] += 1
    both = {name: np.concatenate([again[name], new[name]]) for name in new}
    return rules.lists(
        numbers,
        rows_of(both, segments.order_by(both["user"])),
        users.shop.best_sellers[rules.available[users.shop.best_sellers]],
        barred={"user": pairs.user[others], "item": pairs.item[others]},
    )

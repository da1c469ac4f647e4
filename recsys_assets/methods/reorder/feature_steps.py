"""The first steps of the goal `reorder`: from purchases to the feature tables."""

from functools import partial
from typing import Annotated

import numpy as np
import pyarrow as pa

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.sampling import draw, hash_text
from recsys_assets.compute.workers import Workers
from recsys_assets.facts import Facts
from recsys_assets.methods.purchases.user_sample import user_hashes
from recsys_assets.methods.reorder import examples, pooled, targets
from recsys_assets.methods.reorder import tables as t
from recsys_assets.methods.reorder.features import date_time, item, succession
from recsys_assets.methods.reorder.history import History, lines_and_orders
from recsys_assets.methods.reorder.model_inputs import in_layer
from recsys_assets.methods.reorder.pooled import with_layer
from recsys_assets.methods.reorder.presets import PRESETS
from recsys_assets.methods.reorder.targets import Layers
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import step
from recsys_assets.storage.lazy import LazyTable

Orders = Annotated[Columns, Only("user", "order_number", "day", "dow", "hour", "is_target")]


@step(t.HISTORY_LINES, t.HISTORY_ORDERS)
def order_history(
    purchases: Annotated[Columns, Only("user", "order_number", "item")], orders: Orders
) -> tuple[Columns, Columns]:
    """The users' known orders, sorted and counted once for all the features."""
    return lines_and_orders(purchases, orders)


@step(t.LAYERS, t.TARGETS)
def reorder_targets(
    orders: Orders,
    users: LazyTable,
    facts: Facts,
    *,
    preset: str,
    seed: int,
) -> tuple[Columns, Columns]:
    """The orders to predict, and the earlier ones that the preset learns from."""
    draws, counts = draw(user_hashes(users), seed), users.arrays("user", "purchases")
    layers, rows = targets.plan(orders, counts, draws, facts, PRESETS[preset])
    return dict(zip(t.LAYERS.columns, np.array(layers).T, strict=True)), rows


@step(t.ITEM_FEATURES)
def item_features(
    history_lines: LazyTable,
    history_orders: LazyTable,
    users: LazyTable,
    reorder_layers: Layers,
    items: Annotated[pa.Table, Only("item_name", "category", "department")],
    facts: Facts,
    *,
    preset: str,
    name_patterns: dict[str, tuple[str, ...]],
    device: Device,
    workers: Workers,
) -> pa.Table:
    """How each item is bought and bought again, over all users' histories in each layer."""
    groups, shards = (
        PRESETS[preset].groups,
        pooled.history_shards(users, history_lines, history_orders),
    )
    catalogue = item.catalogue(items, name_patterns, groups)
    count = partial(pooled.item_sums, layers=reorder_layers, preset=PRESETS[preset], facts=facts)
    layers: list[Columns] = []
    for sums in pooled.sums_by_layer(
        workers.stream(count, shards), reorder_layers, ["item"], device
    ):
        dense = {name: np.bincount(sums["item"], each, len(items)) for name, each in sums.items()}
        layers.append(
            {"item": np.arange(len(items)), **item.ITEM.compute(groups, dense, catalogue)}
        )
    if "published" in groups:
        parts = workers.stream(partial(pooled.item_histograms, layers=reorder_layers), shards)
        histograms = pooled.sums_by_layer(
            parts, reorder_layers, ["distribution", "item", "value"], device
        )
        for features, cells in zip(layers, histograms, strict=True):
            features |= item.spreads(cells, len(items))
    return pa.concat_tables(map(with_layer, reorder_layers, layers, strict=True))


@step(t.ITEM_PAIRS)
def item_pairs(
    history_lines: LazyTable,
    history_orders: LazyTable,
    users: LazyTable,
    reorder_layers: Layers,
    facts: Facts,
    *,
    preset: str,
) -> pa.Table:
    """Which items follow and replace which. Only the preset `competition` counts them."""
    if "published" not in PRESETS[preset].groups:
        return t.ITEM_PAIRS.empty()
    shards, parts = pooled.history_shards(users, history_lines, history_orders), []
    for layer in reorder_layers:
        histories = (shard.read().in_layer(layer) for shard in shards)
        parts.append(with_layer(layer, succession.item_pairs(histories, facts.items)))
    return pa.concat_tables(parts)


@step(t.DATETIME_FEATURES)
def datetime_features(
    history_orders: LazyTable,
    reorder_layers: Layers,
    reorder_targets: LazyTable,
    *,
    device: Device,
    workers: Workers,
) -> pa.Table:
    """How busy each target's weekday and hour are."""
    counts = workers.stream(
        partial(pooled.time_slots, layers=reorder_layers), history_orders.shards()
    )
    parts, slots = [], pooled.sums_by_layer(counts, reorder_layers, ["dow", "hour"], device)
    for layer, sums in zip(reorder_layers, slots, strict=True):
        target = reorder_targets.where(layer=layer.number).arrays()
        features = date_time.datetime_features(target, sums)
        parts.append(with_layer(layer, {"user": target["user"], **features}))
    return pa.concat_tables(parts)


@step(t.USER_FEATURES, t.USER_ITEM_FEATURES, t.NONE_FEATURES)
def per_user_features(
    history_lines: Columns,
    history_orders: Columns,
    users: Annotated[pa.Table, Only("user", "user_id")],
    reorder_layers: Layers,
    reorder_targets: LazyTable,
    item_features: LazyTable,
    item_pairs: LazyTable,
    items: Annotated[pa.Table, Only("item_id", "item_name", "category", "department")],
    *,
    preset: str,
    seed: int,
    name_patterns: dict[str, tuple[str, ...]],
) -> tuple[pa.Table, ...]:
    """What each user's own history says before each target, made in one pass over the shard."""
    chosen, layers = PRESETS[preset], []
    whole = History.of(users["user"].to_numpy(), history_lines, history_orders)
    catalogue = item.catalogue(items, name_patterns, chosen.groups)
    of_user, of_item = hash_text(users["user_id"]), hash_text(items["item_id"])
    reorder_targets, item_features = reorder_targets.held(), item_features.held()
    for layer in reorder_layers:
        target, pairs = (
            each.where(layer=layer.number).arrays() for each in (reorder_targets, item_pairs)
        )
        _, by_item = in_layer(item_features, layer.number)
        user, candidates, none = examples.layer_examples(
            whole, target, catalogue, by_item, pairs, chosen
        )
        if layer.number and chosen.downsample_below:
            hashes = 3 * of_user[np.searchsorted(whole.users, candidates["user"])]
            draws = draw(hashes + of_item[candidates["item"]], seed, layer.number)
            candidates = examples.downsample(candidates, draws, chosen)
        layers.append([with_layer(layer, rows) for rows in (user, candidates, none)])
    return tuple(map(pa.concat_tables, zip(*layers, strict=True)))

"""Learns from past months which pairs go on to share orders."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.methods.metrics import LIST_LENGTH
from recsys_assets.methods.models.ensemble import Ensemble, Member
from recsys_assets.methods.models.training import Batch, TrainingSet
from recsys_assets.methods.purchases.sales_history import SalesHistory
from recsys_assets.methods.ranking.catalogue import Catalogue
from recsys_assets.methods.related.orders import by_order
from recsys_assets.methods.related.pairs import Evidence

SIMPLE_METHOD = "shared orders"
SPAN_DAYS, MOST_SPANS, MOST_ITEMS = 28, 6, 8_000
LEAST_HITS, ENOUGH_HITS = 2_000, 30_000
DOWNSAMPLING, FOLDS, ROUNDS = 4, 4, 100
PARAMETERS = {"eta": 0.12, "max_depth": 5, "min_child_weight": 10, "colsample_bytree": 0.6}


class Examples(NamedTuple):
    pairs: Columns  # with `label`, the share of the item's next orders that held the other
    matrix: Array
    names: list[str]


def train(
    lines: Columns, sales: SalesHistory, catalogue: Catalogue, day: int, seed: int, device: Device
) -> Ensemble:
    rng = np.random.default_rng(seed)
    spans = list(_past_spans(lines, sales, catalogue, day, rng))
    if (hits := _hits(spans)) < LEAST_HITS:
        why = f"{hits} foreseeable pairs are too few for a model"
        return Ensemble(SIMPLE_METHOD, note=f"Related items use '{SIMPLE_METHOD}': {why}.")
    batches, weights = [], []
    for pairs, matrix, _ in spans:
        is_hit = pairs["label"] > 0
        kept = is_hit | (rng.random(len(matrix)) * DOWNSAMPLING < 1)
        fold = pairs["item"][kept] % FOLDS
        batches.append(Batch(matrix[kept], pairs["label"][kept], fold, np.ones(len(fold))))
        weights.append((pairs["weight"] * np.where(is_hit, 1, DOWNSAMPLING))[kept])
    data, weight = TrainingSet(batches, spans[0].names, device), np.concatenate(weights)
    weight *= (data.group > 0) / weight.mean()  # the items of fold 0 judge the model
    booster, _ = data.fit(PARAMETERS | {"seed": seed}, ROUNDS, weight)

    ours = simple = 0.0
    for pairs, matrix, _ in spans:
        held_out = pairs["item"] % FOLDS == 0
        judged = rows_of(pairs, held_out)
        ours += _found(judged, booster.inplace_predict(matrix[held_out]))
        simple += _found(judged, judged["score"])
    result = f"{ours / max(simple, 1e-9) - 1:+.1%} against '{SIMPLE_METHOD}' on held-out items"
    if ours <= simple:
        return Ensemble(
            SIMPLE_METHOD, note=f"Related items use '{SIMPLE_METHOD}': a model reached {result}."
        )
    return Ensemble("ranker", [Member(booster)], f"Related items: the model reached {result}.")


def _past_spans(
    lines: Columns,
    sales: SalesHistory,
    catalogue: Catalogue,
    last_day: int,
    rng: np.random.Generator,
) -> Iterator[Examples]:
    """From the latest back, within the later half of the orders' time."""
    days, hits = last_day - int(lines["day"].min(initial=last_day)), 0
    span = int(np.clip(days // 4, 7, SPAN_DAYS))
    for day in range(last_day - span, last_day - days // 2, -span)[:MOST_SPANS]:
        is_coming = (lines["day"] > day) & (lines["day"] <= day + span) & (lines["size"] > 1)
        coming = rows_of(lines, is_coming)
        wanted = np.sort(rng.permutation(np.unique(coming["item"]))[:MOST_ITEMS])
        pairs, inputs = Evidence(lines, sales, catalogue, day).candidates(wanted)
        pairs |= _outcomes(pairs, coming, len(catalogue))
        yield (examples := Examples(pairs, inputs.matrix(inputs.names), inputs.names))
        if (hits := hits + _hits([examples])) >= ENOUGH_HITS:
            return


def _outcomes(pairs: Columns, coming: Columns, items: int) -> Columns:
    """Every order counts alike, so each pair of a large one counts less."""
    size = coming["size"]
    share = 1 / (size * np.minimum(size - 1, LIST_LENGTH))
    factors = by_order(coming, items, share).T.tocsr(), by_order(coming, items)
    together = sparse.product_at(*factors, pairs["item"], pairs["other_item"])
    weight = np.bincount(coming["item"], share, items)[pairs["item"]]
    return {"label": np.minimum(together / weight, 1).astype(np.float32), "weight": weight}


def _hits(spans: list[Examples]) -> int:
    return sum(int(np.count_nonzero(each.pairs["label"])) for each in spans)


def _found(pairs: Columns, score: Array) -> float:
    listed = segments.largest(score, segments.run_starts(pairs["item"]), LIST_LENGTH)
    return float(np.dot(pairs["label"][listed], pairs["weight"][listed]))

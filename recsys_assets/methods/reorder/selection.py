"""Chooses, for each order, the basket with the highest expected F1. None counts as an item.

With f_j(t) = 1 - p_j + p_j t and G their product, the k likeliest items have the expected F1
2 * integral from 0 to 1 of t^k * G(t) * (sum over i <= k of p_i / f_i(t)) dt. A running sum at
Gauss-Legendre nodes gives every k in one pass, where a dynamic programme takes quadratic time.
"""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns, kernel
from recsys_assets.compute.segments import rows_of

NONE_ITEM = -1
_nodes, _weights = np.polynomial.legendre.leggauss(48)
NODES, WEIGHTS = (_nodes + 1) / 2, _weights / 2


def product_of_misses(candidates: Columns, users: Array) -> Array:
    """The chance of None if the candidates were independent."""
    misses = np.log1p(-np.minimum(candidates["probability"], np.float32(1 - 1e-6)))
    return np.exp(segments.total(misses, segments.starts_of(candidates["user"], users)))


def best_baskets(candidates: Columns, users: Array, none: Array) -> Columns:
    """`none` is each user's chance of reordering nothing. In a basket, None comes last."""
    # The bits of a positive float sort as the float does, so one integer sort orders the rows.
    likelihood = segments.floats(candidates["probability"]).view(np.int32)
    order = np.argsort((candidates["user"].astype(np.int64) << 32) - likelihood, kind="stable")
    ranked = rows_of(candidates, order)
    starts = segments.starts_of(ranked["user"], users)
    size, has_none, f1 = _best_sizes(
        segments.floats(ranked["probability"]), starts, segments.floats(none)
    )
    chosen = rows_of(ranked, segments.positions(starts) < np.repeat(size, np.diff(starts)))
    at, rows = np.cumsum(size)[has_none], size + has_none
    return {
        "user": np.repeat(users, rows),
        "rank": segments.positions(segments.starts_from_sizes(rows)) + 1,
        "item": np.insert(chosen["item"], at, NONE_ITEM),
        "probability": np.insert(chosen["probability"], at, none[has_none]),
        "expected_f1": np.repeat(f1, rows),
    }


@kernel
def _best_sizes(probability: Array, starts: Array, none: Array) -> tuple[Array, Array, Array]:
    """Ties go to None, then to the smaller basket."""
    size, has_none = np.zeros(len(none), np.int32), np.ones(len(none), np.bool_)
    best = np.empty(len(none))
    weight, hits = np.empty(len(NODES)), np.empty(len(NODES))
    for user in range(len(none)):
        best[user] = none[user]
        for node in range(len(NODES)):
            weight[node], hits[node] = WEIGHTS[node], 0.0
        for row in range(starts[user], starts[user + 1]):
            for node in range(len(NODES)):
                weight[node] *= 1 + probability[row] * (NODES[node] - 1)
        for k in range(1, starts[user + 1] - starts[user] + 1):
            p = np.float64(probability[starts[user] + k - 1])
            alone, beside_none = 0.0, 2 * np.float64(none[user]) / (k + 2)
            for node in range(len(NODES)):
                hits[node] += p / (1 + p * (NODES[node] - 1))
                weight[node] *= NODES[node] if weight[node] > 1e-200 else 0.0
                alone += 2 * weight[node] * hits[node]
                beside_none += 2 * weight[node] * hits[node] * NODES[node]
            if beside_none > best[user] or (beside_none == best[user] and not has_none[user]):
                size[user], has_none[user], best[user] = k, True, beside_none
            if alone > best[user]:
                size[user], has_none[user], best[user] = k, False, alone
    return size, has_none, best

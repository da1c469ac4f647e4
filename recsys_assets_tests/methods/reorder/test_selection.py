from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsys_assets.methods.reorder.selection import NONE_ITEM, best_baskets, product_of_misses


def choose(probabilities, none=None):
    p, users = np.array(probabilities, np.float32), np.zeros(1, np.int32)
    candidates = {"user": np.zeros(len(p), np.int32), "item": np.arange(len(p)), "probability": p}
    none = product_of_misses(candidates, users) if none is None else np.array([none])
    basket = best_baskets(candidates, users, none)
    return set(basket["item"]), basket["expected_f1"][0]


def f1(said, bought):
    true = set(np.flatnonzero(bought)) or {NONE_ITEM}
    return 2 * len(said & true) / (len(said) + len(true))


def test_published_check_values():
    assert choose([0.9, 0.3]) == ({0}, pytest.approx(0.81))
    assert choose([0.3, 0.2]) == ({0, NONE_ITEM}, pytest.approx(0.563, abs=5e-4))
    assert choose([]) == ({NONE_ITEM}, 1)


def test_the_none_model_stands_in_for_the_product_of_misses():
    assert choose([0.3, 0.2], none=0.01)[0] == {0, 1}
    assert choose([0.3, 0.2], none=0.9) == ({NONE_ITEM}, pytest.approx(0.9))


def test_ties_go_to_none():
    assert choose([0, 0], none=0)[0] == {NONE_ITEM}


@given(st.lists(st.floats(0, 1, width=32), max_size=5))
def test_no_basket_at_all_does_better(p):
    def expected(said):
        outcomes = product([0, 1], repeat=len(p))
        return sum(np.prod(np.where(y, p, np.subtract(1, p))) * f1(said, y) for y in outcomes)

    options = [set(c) for k in range(1, len(p) + 2) for c in combinations(range(-1, len(p)), k)]
    basket, value = choose(p)
    assert value == pytest.approx(expected(basket), abs=1e-5)
    assert value == pytest.approx(max(map(expected, options)), abs=1e-5)


@pytest.mark.parametrize("count", [8, 300])
def test_agrees_with_the_simulation_of_9999_draws(count):
    rng = np.random.default_rng(count)
    p = rng.random(count) ** 4
    basket, value = choose(p)
    assert value == pytest.approx(
        np.mean([f1(basket, y) for y in rng.random((9999, count)) < p]), abs=0.01
    )

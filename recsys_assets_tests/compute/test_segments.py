import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from recsys_assets.compute import segments, sparse

groups_of = lambda values: st.lists(st.lists(values, max_size=7), min_size=1, max_size=6)  # noqa: E731
numbers = st.integers(-9, 9)


def flat(groups):
    values = np.array([value for group in groups for value in group], float)
    return values, segments.starts_from_sizes(np.array([len(group) for group in groups]))


@given(groups_of(numbers | st.just(np.nan)))
def test_statistics_equal_those_of_pandas(groups):
    found = segments.statistics(*flat(groups), "sum", "min", "max", "mean", "std", "median")
    for name, values in found.items():
        series = [pd.Series(group, dtype=float).dropna() for group in groups]
        assert_allclose(values, [s.agg(name) if len(s) else np.nan for s in series], atol=1e-5)


@given(groups_of(numbers), st.integers(1, 4))
def test_total_and_largest(groups, most):
    assert segments.total(*flat(groups)).tolist() == list(map(sum, groups))
    best = [sorted(range(len(g)), key=lambda n, g=g: -g[n])[:most] for g in groups]
    expected = [
        n in top for group, top in zip(groups, best, strict=True) for n in range(len(group))
    ]
    assert segments.largest(*flat(groups), most).tolist() == expected


@given(st.lists(st.tuples(numbers, numbers)))
def test_order_by_is_a_stable_sort(rows):
    first, second = np.array(rows, int).reshape(-1, 2).T
    assert_array_equal(segments.order_by(first, second), np.lexsort((second, first)))


@given(groups_of(numbers), numbers)
def test_find(groups, wanted):
    groups = [sorted(set(group)) for group in groups]
    keys, starts = flat(groups)
    found = segments.find(starts, keys, np.arange(len(groups)), np.full(len(groups), wanted))
    assert found.tolist() == [
        starts[n] + g.index(wanted) if wanted in g else -1 for n, g in enumerate(groups)
    ]


@given(groups_of(numbers), numbers)
def test_after(groups, wanted):
    keys, starts = flat(list(map(sorted, groups)))
    found = segments.after(starts, keys, np.arange(len(groups)), np.full(len(groups), wanted))
    assert (found - starts[:-1]).tolist() == [sum(key <= wanted for key in g) for g in groups]


def test_a_product_made_in_chunks_equals_the_pruned_whole(monkeypatch):
    monkeypatch.setattr(sparse, "STEPS_PER_CHUNK", 50)
    rng = np.random.default_rng(0)
    left, right = (rng.random(shape) * (rng.random(shape) < 0.3) for shape in ((30, 20), (20, 25)))
    whole = left @ right
    expected = whole * (whole >= 0.4)
    found = sparse.product(csr_array(left), csr_array(right), least=0.4)
    assert_allclose(found.toarray(), expected)

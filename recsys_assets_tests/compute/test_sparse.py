import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array

from recsys_assets.compute import sparse


def cells(*shape):
    return arrays(np.float32, shape, elements=st.sampled_from([0, 0, 1, 2]))


@given(cells(4, 3), cells(3, 6), cells(6), cells(4, 6), arrays(int, 4, elements=st.integers(0, 7)))
def test_products_equal_the_dense_ones(left, right, weights, barred, most):
    product, factors = left @ right, (csr_array(left), csr_array(right))
    best = sparse.best_of_product(*factors, most, weights, csr_array(barred)).toarray()
    for row, scores in enumerate(product * weights * (barred == 0)):
        scores[np.argsort(-scores, kind="stable")[most[row] :]] = 0
        assert best[row].tolist() == scores.tolist()
    at = np.nonzero(barred)
    assert sparse.product_at(*factors, *at).tolist() == product[at].tolist()
    assert sparse.dots(factors[0], csr_array(right.T), *at).tolist() == product[at].tolist()

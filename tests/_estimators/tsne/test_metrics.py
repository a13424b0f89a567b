import tracemalloc

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from nube import TSNE

X = np.random.default_rng(0).normal(size=(80, 3)) @ [[1, 0, 0], [3, 1, 0], [0, 5, 100]]
V, W = np.cov(X.T) + np.diag([9, 0, 0]), np.array([1, 0.1, 0.001])
START = np.random.default_rng(1).normal(size=(80, 2))
SHORT = {"perplexity": 6, "init": START, "max_iter": 3, "learning_rate": 5}


def weighted(a, b, out):
    return np.abs(a - b) @ out


@pytest.mark.parametrize(
    ("metric", "parameters", "distances"),
    [
        ("mahalanobis", {"V": V}, cdist(X, X, "mahalanobis", VI=np.linalg.inv(V))),
        ("mahal", {"VI": V}, cdist(X, X, "mahalanobis", VI=V)),
        ("mahalanobis", None, cdist(X, X, "mahalanobis", VI=np.linalg.inv(np.cov(X.T)))),
        ("seuclidean", {"V": 1 / W}, cdist(X, X, "seuclidean", V=1 / W)),
        ("minkowski", {"p": 3, "w": W}, cdist(X, X, "minkowski", p=3, w=W)),
        ("manhattan", {"w": W}, cdist(X, X, "cityblock", w=W)),
        ("l2", {"w": W}, cdist(X, X, w=W)),
        (weighted, {"out": W}, cdist(X, X, "cityblock", w=W)),
    ],
)
def test_parameters_are_honoured(metric, parameters, distances):
    model = TSNE(metric=metric, metric_params=parameters, **SHORT).fit(X)
    expected = TSNE(metric="precomputed", **SHORT).fit_transform(distances)
    assert_allclose(model.embedding_, expected, atol=1e-4)
    assert_array_equal(model.transform(X[:5] + 0.5)[3:4], model.transform(X[3:4] + 0.5))


@pytest.mark.parametrize(
    ("metric", "parameters", "message"),
    [
        ("euclidean", {"p": 3}, "has 'p', but metric='euclidean' takes only 'w'"),
        ("mahalanobis", {"cov": V}, "has 'cov'"),
        ("precomputed", {"w": W}, "no parameters"),
        ("mahalanobis", {"V": V, "VI": V}, "not both"),
        ("mahalanobis", {"V": np.eye(2)}, r"has shape \(2, 2\)"),
        ("mahalanobis", {"V": np.ones((3, 3))}, "positive definite"),
        ("mahalanobis", {"VI": -V}, "semi-definite"),
        ("mahalanobis", {"VI": V * np.nan}, "NaN"),
        ("seuclidean", {"V": [1, 0, 1]}, "column 1"),
        ("minkowski", {"p": -1}, "above zero"),
        ("cosine", {"w": -W}, "negative weight"),
        ("minkowski", [3], "must be a dict"),
        (None, None, "a name or a callable"),
        (lambda a, b: a[0] - b[0], None, "negative distance.* from row 0"),
        (lambda a, b: np.nan, None, "not finite"),
    ],
)
def test_bad_parameters_and_distances_are_named(metric, parameters, message):
    with pytest.raises((ValueError, TypeError), match=message):
        TSNE(metric=metric, metric_params=parameters, **SHORT).fit(X)


def test_rounding_below_zero_is_no_fault():
    model = TSNE(metric=lambda a, b: np.abs(a - b).sum() - 1e-15, **SHORT).fit(X)
    assert np.isfinite(model.transform(X[:3])).all()


def test_ties_fall_alike_on_every_route():
    steps = np.random.default_rng(0).integers(3, size=(80, 3)).astype(float)
    expected = TSNE(metric="precomputed", **SHORT).fit_transform(cdist(steps, steps, "cityblock"))
    for metric, data in [("l1", steps), ("l1", sparse.csr_array(steps)), ("CityBlock", steps)]:
        assert_allclose(TSNE(metric=metric, **SHORT).fit_transform(data), expected, atol=1e-4)


@pytest.mark.parametrize("stamp", [1.7e9, 1e15, 1e100])
def test_a_sparse_constant_column_changes_no_map(stamp):
    options = {"perplexity": 6, "max_iter": 2, "random_state": 0}
    expected = TSNE(**options).fit_transform(X)
    found = TSNE(**options).fit_transform(sparse.csr_array(np.c_[X, np.full(80, stamp)]))
    assert_allclose(found, expected, atol=1e-2 * expected.std())


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_empty_columns_change_no_bit_and_take_no_memory(metric):
    narrow = sparse.csr_array(sparse.random(100, 30, density=0.3, random_state=0))
    wide = sparse.csr_array(
        (narrow.data, narrow.indices * 10**6, narrow.indptr), shape=(100, 10**8)
    )
    model = TSNE(perplexity=5, metric=metric, max_iter=20, random_state=0)
    expected = model.fit_transform(narrow[:80]), model.transform(narrow[80:])
    tracemalloc.start()
    found = model.fit_transform(wide[:80]), model.transform(wide[80:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(np.vstack(found), np.vstack(expected))
    assert peak < 10**6


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_copies_may_start_and_stay_at_one_point(layout):
    assert not TSNE(init=np.zeros((50, 2))).fit_transform(layout(np.ones((50, 3)))).any()


def test_data_frames_as_output_change_no_number():
    model = TSNE(perplexity=6, max_iter=30, random_state=0)
    expected = model.fit_transform(X), model.transform(X + 1)
    with sklearn.config_context(transform_output="pandas"):
        found = model.fit_transform(X), model.transform(X + 1)
    assert list(found[0].columns) == ["tsne0", "tsne1"]
    assert_array_equal(np.vstack(found), np.vstack(expected))

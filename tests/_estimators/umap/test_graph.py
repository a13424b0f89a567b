"""UMAP's graph, from rows, from distances and from the caller's neighbours."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import brentq
from scipy.spatial.distance import cdist

from nube import UMAP, KNeighborsTransformer

STORED = json.loads((Path(__file__).parents[2] / "data" / "umap_learn.json").read_text())
X = np.random.default_rng(0).normal(size=(80, 5))
DISTANCES = cdist(X, X)
ROWS = DISTANCES.argsort(axis=1)
NEAREST = np.take_along_axis(DISTANCES, ROWS, 1)


def graph(X, n_neighbors=8, **arguments):
    return UMAP(n_neighbors, n_epochs=0, init="random", **arguments).fit(X).graph_.toarray()


def by_the_paper(distances, k, union=1.0):
    weights = np.zeros_like(distances)
    for row, own in enumerate(distances):
        listed = own.argsort()[1:k]
        gaps = own[listed] - own[listed[0]]
        sigma = brentq(lambda s, gaps=gaps: np.exp(-gaps / s).sum() - np.log2(k), 1e-9, 1e3)
        weights[row, listed] = np.exp(-gaps / sigma)
    both = weights * weights.T
    return union * (weights + weights.T - both) + (1 - union) * both


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock", "chebyshev", "correlation"])
@pytest.mark.parametrize("union", [1, 0.4, 0])
def test_the_graph_is_the_papers(metric, union):
    expected = by_the_paper(cdist(X, X, metric), 8, union)
    assert_allclose(graph(X, metric=metric, set_op_mix_ratio=union), expected, atol=2e-5)


@pytest.mark.parametrize("case", STORED["graphs"], ids=lambda case: str(case["arguments"]))
def test_the_graph_is_umap_learns(case):
    rows, columns, weights = case["edges"]
    upper = sparse.coo_array((weights, (rows, columns)), (24, 24)).toarray()
    found = graph(np.array(STORED["X"]), **case["arguments"])
    assert_allclose(found, upper + upper.T, atol=2e-5)


@pytest.mark.parametrize(("spread", "min_dist", "a", "b"), STORED["curves"])
def test_the_curve_is_umap_learns(spread, min_dist, a, b):
    short = {"n_epochs": 1, "init": "pca", "random_state": 0}
    fitted = UMAP(spread=spread, min_dist=min_dist, **short).fit_transform(X)
    assert_allclose(fitted, UMAP(a=a, b=b, **short).fit_transform(X), atol=2e-3)


@pytest.mark.parametrize(
    ("given", "arguments"),
    [
        (sparse.csr_array(X), {}),
        (X * 1e100 + 1e103, {}),
        (X, {"metric": lambda a, b: np.linalg.norm(a - b)}),
        (DISTANCES, {"metric": "precomputed"}),
        (KNeighborsTransformer(n_neighbors=20).fit_transform(X), {"metric": "precomputed"}),
        (X[:, :1], {"precomputed_knn": (ROWS[:, :8], NEAREST[:, :8])}),
        (X[:, :1], {"precomputed_knn": (ROWS[:, 19::-1], NEAREST[:, 19::-1] * 1e200, None)}),
        (by_the_paper(DISTANCES, 8), {"metric": "affinities"}),
    ],
)
def test_every_way_in_gives_the_same_graph(given, arguments):
    assert_allclose(graph(given, **arguments), by_the_paper(DISTANCES, 8), atol=2e-5)


def test_padding_adds_no_edge():
    rows, nearest = ROWS[:, :8].copy(), NEAREST[:, :8].copy()
    rows[::2, 5:], nearest[1::2, 6:] = -1, np.inf
    expected = np.zeros((80, 80), bool)
    for row in range(80):
        expected[row, ROWS[row, 1 : 5 + row % 2]] = True
    assert_array_equal(graph(X, precomputed_knn=(rows, nearest)) > 0, expected | expected.T)
    assert (nearest[::2] == NEAREST[::2, :8]).all()


@pytest.mark.parametrize(
    ("given", "arguments"),
    [
        (X[:6], {}),
        (X, {"precomputed_knn": (ROWS[:, :6], NEAREST[:, :6])}),
        (KNeighborsTransformer(n_neighbors=5).fit_transform(X), {"metric": "precomputed"}),
    ],
)
def test_too_few_neighbours_are_all_used(given, arguments):
    with pytest.warns(UserWarning, match="n_neighbors is 8, but there are only 6"):
        found = graph(given, **arguments)
    assert_allclose(found, by_the_paper(DISTANCES[: len(found), : len(found)], 6), atol=2e-5)


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        (ROWS, "must be a tuple"),
        ((ROWS, None), "distances of shape"),
        ((ROWS[1:], NEAREST[1:]), "n_samples = 80"),
        ((NEAREST, ROWS), "indices come first"),
        ((ROWS + 1, NEAREST), "no row of X"),
        ((ROWS, -NEAREST), "negative or NaN"),
        ((ROWS[:, :1], NEAREST[:, :1]), "row 0 of precomputed_knn lists no other row"),
    ],
)
def test_wrong_lists_are_named(lists, message):
    with pytest.raises(ValueError, match=message):
        graph(X, precomputed_knn=lists)

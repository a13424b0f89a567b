"""The two approximations in t-SNE, each against its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances

from nube import _nube
from nube._runtime import Run


@pytest.mark.parametrize("width", [1e-4, 3, 40, 300])
@pytest.mark.parametrize(("dimensions", "dof"), [(1, 1), (2, 1), (2, 0.5), (3, 2)])
def test_repulsion_is_close_to_the_exact_sum(width, dimensions, dof):
    Y = make_blobs(8000, dimensions, centers=15, random_state=0)[0] * width / 25
    Y = Y.astype(np.float32)
    q = 1 + cdist(Y[:300], Y, "sqeuclidean") / dof
    strength = q ** (-(dof + 3) / 2)
    expected = strength.sum(1)[:, None] * Y[:300] - strength @ Y
    exact, normaliser = _nube.tsne_repulsion(Y, dof, 0, Run())
    assert np.linalg.norm(exact[:300] - expected) < 1e-5 * np.linalg.norm(expected)
    for angle, most in [(0.5, 0.02), (0.15, 0.003)]:
        pushes, estimate = _nube.tsne_repulsion(Y, dof, angle, Run())
        assert np.linalg.norm(pushes - exact) < most * np.linalg.norm(exact)
        assert estimate == pytest.approx(normaliser, rel=most / 10)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("clusters", [1, 30])
def test_approximate_neighbours_reach_their_recall(metric, clusters):
    X = make_blobs(9000, 24, centers=clusters, random_state=0)[0].astype(np.float32)
    (found, _), order, reported = _nube.neighbours(X, 30, metric, False, 0, Run())
    true = pairwise_distances(X[::10].astype(float), X, metric=metric).argsort(1)[:, 1:31]
    recall = (found[::10, :, None] == true[:, None, :]).any(2).mean()
    assert recall >= 0.98
    assert reported == pytest.approx(recall, abs=0.01)
    assert sorted(order) == list(range(9000)) != list(order)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_exact_neighbours_with_ties_and_rows_of_zeros(metric, layout):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 4, (600, 12)) * (rng.random((600, 12)) < 0.25) * 1.0
    (found, _), _, _ = _nube.neighbours(layout(X), 20, metric, True, 0, Run())
    distances = pairwise_distances(X, metric=metric) + np.diag(np.full(600, np.inf))
    ours = np.take_along_axis(distances, found.astype(int), 1)
    assert_allclose(ours, np.sort(distances, 1)[:, :20], atol=1e-7)

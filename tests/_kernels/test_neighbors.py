"""The neighbours found against the true ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances

from nube import _kernels
from nube._runtime import Run


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("clusters", [1, 30])
def test_approximate_neighbours_reach_their_recall(metric, clusters):
    X = make_blobs(9000, 24, centers=clusters, random_state=0)[0].astype(np.float32)
    graph = _kernels.neighbour_graph(X, 30, metric, False, 0, Run())
    true = pairwise_distances(X[::10].astype(float), X, metric=metric).argsort(1)[:, 1:31]
    recall = (graph.neighbours.indices[::10, :, None] == true[:, None, :]).any(2).mean()
    assert recall >= 0.98
    assert graph.recall == pytest.approx(recall, abs=0.01)
    assert sorted(graph.order) == list(range(9000)) != list(graph.order)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_exact_neighbours_with_ties_and_rows_of_zeros(metric, layout):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 4, (600, 12)) * (rng.random((600, 12)) < 0.25) * 1.0
    found = _kernels.neighbour_graph(layout(X), 20, metric, True, 0, Run()).neighbours.indices
    distances = pairwise_distances(X, metric=metric) + np.diag(np.full(600, np.inf))
    ours = np.take_along_axis(distances, found.astype(int), 1)
    assert_allclose(ours, np.sort(distances, 1)[:, :20], atol=1e-7)

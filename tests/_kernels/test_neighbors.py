"""The neighbours found against the true ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances

from nube import _kernels
from nube._base.runtime import Run
from nube._estimators.neighbors import Search


def graph_of(X, count, metric, recall=None, threads=None):
    aim = recall and _kernels.Aim(count, recall, 0)
    return Search(metric, None).index(X, aim, Run(threads)).graph(count, Run(threads))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("clusters", [1, 30])
def test_approximate_neighbours_reach_their_recall(metric, clusters):
    X = make_blobs(9000, 24, centers=clusters, random_state=0)[0].astype(np.float32)
    graph = graph_of(X, 30, metric, recall=0.98)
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
    found = graph_of(layout(X), 20, metric).neighbours.indices
    distances = pairwise_distances(X, metric=metric) + np.diag(np.full(600, np.inf))
    ours = np.take_along_axis(distances, found.astype(int), 1)
    assert_allclose(ours, np.sort(distances, 1)[:, :20], atol=1e-7)


def assert_even(indices, rows):
    """Each tenth of the rows is chosen about as often, and no row is a hub."""
    assert np.bincount(indices.ravel() * 10 // rows, minlength=10) / indices.size == pytest.approx(
        0.1, abs=0.025
    )
    assert np.bincount(indices.ravel()).max() < 4 * indices.size / rows + 10


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "precomputed"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("copies", [False, True])
def test_ties_favour_no_rows(metric, layout, copies):
    X = np.ones((500, 3)) if copies else np.eye(500)
    X = layout(pairwise_distances(X) + 1 if metric == "precomputed" else X)
    one, three = (graph_of(X, 20, metric, threads=threads).neighbours.indices for threads in (1, 3))
    assert_even(one, 500)
    assert (one == three).all()


def test_ties_among_cells_favour_no_rows():
    X = np.random.default_rng(0).integers(3, size=(12000, 3)).astype(np.float32)
    graph = graph_of(X, 10, "euclidean", recall=0.98)
    assert list(graph.order) != sorted(graph.order)
    assert not graph.neighbours.distances.any()
    assert_even(graph.neighbours.indices, 12000)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_a_new_rows_ties_depend_on_its_values_alone(metric):
    known, new = np.eye(700)[:400], np.eye(700)[400:]

    def nearest(new, known):
        return _kernels.Index(known, metric, None, Run()).query(new, 15, Run()).indices

    found = nearest(new, known)
    assert_even(found, 400)
    assert (nearest(new[:7:-1].astype(np.float32), known) == found[:7:-1]).all()
    assert (nearest(sparse.csr_array(new[5:9]), sparse.csr_array(known)) == found[5:9]).all()
    assert (nearest(new[5:9], sparse.csr_array(known)) == found[5:9]).all()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_rows_that_share_few_columns_have_the_neighbours_of_the_dense_table(metric):
    X = sparse.random(1200, 900, density=0.003, format="csr", random_state=0).ceil()
    found, expected = (graph_of(rows, 12, metric).neighbours for rows in (X, X.toarray()))
    assert (np.sort(found.indices) == np.sort(expected.indices)).all()

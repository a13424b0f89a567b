"""What the map keeps of the rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, make_blobs
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier, radius_neighbors_graph

from nube import UMAP

DIGITS, LABELS = (part[:700] for part in load_digits(return_X_y=True))


def mapped(X, **arguments):
    return UMAP(**{"n_epochs": 100, "random_state": 0} | arguments).fit_transform(X)


@pytest.mark.parametrize(
    "arguments",
    [
        *({"init": init} for init in ("auto", "spectral", "pca", "random")),
        {"init": DIGITS[:, [20, 42]] * 1e6},
        {"metric": "cosine"},
        {"spread": 100, "min_dist": 10},
        {"n_components": 5, "min_dist": 0, "low_memory": False},
        {"n_components": 70},
        {"n_components": 50, "init": "spectral"},
    ],
)
def test_neighbours_stay_near(arguments):
    assert trustworthiness(DIGITS, mapped(DIGITS, **arguments), n_neighbors=10) > 0.975


def test_one_graph_serves_a_map():
    graph = UMAP(n_epochs=0).fit(DIGITS).graph_
    assert trustworthiness(DIGITS, mapped(graph, metric="affinities"), n_neighbors=10) > 0.975


def test_min_dist_keeps_rows_apart():
    tight, loose = (mapped(DIGITS, min_dist=min_dist) for min_dist in (0, 0.8))
    gaps = [np.median(np.sort(cdist(Y, Y), axis=1)[:, 5]) for Y in (tight, loose)]
    assert gaps[1] > 3 * gaps[0]


@pytest.mark.parametrize("init", ["auto", "spectral"])
def test_a_trajectory_stays_whole(init):
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 30)).cumsum(axis=0) + random.normal(size=(4000, 30))
    Y = mapped(X, init=init)
    assert np.linalg.norm(np.diff(Y, axis=0), axis=1).max() < 0.03 * np.ptp(Y, axis=0).max()


def test_pieces_that_no_edge_joins_keep_their_arrangement():
    centres = np.random.default_rng(0).uniform(0, 1000, (12, 2))
    X, labels = make_blobs(600, centers=centres, random_state=0)
    Y = mapped(X)
    assert KNeighborsClassifier().fit(Y, labels).score(Y, labels) == 1
    middles = [Y[labels == label].mean(axis=0) for label in range(12)]
    assert spearmanr(pdist(middles), pdist(centres))[0] > 0.85


@pytest.mark.parametrize("init", ["auto", "spectral"])
def test_islands_copies_and_outliers_do_not_dwarf_the_rest(init):
    random = np.random.default_rng(0)
    islands = np.repeat(random.normal(size=(6, 64)) * 1e4, 20, axis=0)
    islands[:60] += random.normal(size=(60, 64))
    Y = mapped(np.vstack([DIGITS, islands, np.full(64, 1e6)]), init=init)
    assert np.ptp(Y, axis=0).max() < 3 * np.ptp(Y[:700], axis=0).max()
    assert trustworthiness(DIGITS, Y[:700], n_neighbors=10) > 0.975
    pieces = connected_components(radius_neighbors_graph(Y[700:-1], 0.5))[1].reshape(6, 20)
    assert (pieces == pieces[:, :1]).all()


def test_under_cosine_the_lengths_of_the_rows_do_not_matter():
    lengths = 2.0 ** np.random.default_rng(0).integers(-9, 9, (700, 1))
    expected = mapped(DIGITS, metric="cosine", n_epochs=0)
    assert_allclose(mapped(DIGITS * lengths, metric="cosine", n_epochs=0), expected, atol=1e-3)


@pytest.mark.filterwarnings("ignore:n_neighbors is")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("init", ["auto", "spectral", "pca"])
@pytest.mark.parametrize("axes", [1, 2, 5])
@pytest.mark.parametrize(
    "X", [np.eye(2), np.eye(3), np.ones((40, 3)), np.arange(30.0)[:, None], sparse.eye(20).tocsr()]
)
def test_odd_tables_get_a_finite_map(X, axes, init):
    Y = mapped(X, n_components=axes, init=init, n_epochs=20)
    assert Y.shape == (X.shape[0], axes)
    assert np.abs(Y).max() < 100


def test_a_graph_without_edges_gets_a_finite_map():
    assert np.abs(mapped(np.zeros((30, 30)), metric="affinities")).max() < 100


@pytest.mark.parametrize("arguments", [{}, {"n_components": 3, "init": "spectral"}])
def test_a_seed_gives_the_same_bits_on_any_number_of_threads(arguments):
    X = make_blobs(9000, 10, cluster_std=4, random_state=0)[0]
    first, *others = (mapped(X, n_epochs=10, n_jobs=n, **arguments) for n in (1, 2, 5))
    for other in others:
        assert_array_equal(other, first)

"""Maps of a weighted graph, and the spectral start."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import make_blobs
from sklearn.neighbors import kneighbors_graph

from nube import TSNE, metrics

X, TRUTH = make_blobs(400, 6, centers=5, cluster_std=0.5, random_state=1)
GRAPH = sparse.csr_array(kneighbors_graph(X, 10))
GRAPH.data *= np.random.default_rng(0).uniform(0.5, 2, GRAPH.nnz)


def mapped(graph, **options):
    return TSNE(metric="affinities", random_state=0, **options).fit(graph)


def grid(width, height):
    points = np.indices((width, height)).reshape(2, -1).T
    return points, sparse.csr_array(cdist(points, points) == 1, dtype=float)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_the_pieces_of_a_graph_lie_apart(dimensions):
    Y = mapped(GRAPH, n_components=dimensions).embedding_
    assert (TRUTH[cdist(Y, Y).argsort()[:, 1]] == TRUTH).mean() > 0.98


def test_the_divergence_is_that_of_the_symmetric_weights():
    model = mapped(GRAPH)
    P = (GRAPH + GRAPH.T).toarray() / (2 * GRAPH.sum())
    W = 1 / (1 + cdist(model.embedding_, model.embedding_, "sqeuclidean")) - np.eye(len(X))
    expected = np.sum(P[P > 0] * np.log(P[P > 0] * W.sum() / W[P > 0]))
    assert model.kl_divergence_ == pytest.approx(expected, rel=1e-3)


def test_layout_unit_and_diagonal_do_not_count_and_the_graph_is_left_alone():
    expected, before = mapped(GRAPH, max_iter=20).embedding_, GRAPH.copy()
    for same in (GRAPH.toarray(), GRAPH.tocoo() * 2.0**900, GRAPH + 9 * sparse.identity(len(X))):
        assert_array_equal(mapped(same, max_iter=20).embedding_, expected)
    assert_array_equal(GRAPH.data, before.data)


@pytest.mark.parametrize("size", [(40, 4), (40, 25)])
def test_a_grid_starts_and_ends_in_its_global_order(size):
    points, graph = grid(*size)
    given = {"affinities": graph, "precomputed": cdist(points, points), "euclidean": points}
    for metric, X in given.items():
        model = TSNE(perplexity=5, metric=metric, init="spectral", max_iter=1, random_state=0)
        for Y in (model.fit_transform(X), model.resume(599).embedding_):
            assert spearmanr(pdist(points), pdist(Y))[0] > 0.9


@pytest.mark.parametrize("reach", [1, 10])
def test_the_start_of_a_long_line_is_half_a_cosine(reach):
    rows, steps = 30_000, np.arange(1, reach + 1)
    line = sparse.diags([np.ones(rows - step) for step in steps], steps, format="csr")
    first = TSNE(metric="affinities", max_iter=1, learning_rate=1e-9).fit_transform(line)[:, 0]
    assert abs(np.corrcoef(first, np.cos(np.linspace(0, np.pi, rows)))[0, 1]) > 0.999


def test_the_start_of_a_long_strip_runs_along_it():
    points, graph = grid(600, 12)
    first = TSNE(metric="affinities", max_iter=1, learning_rate=1e-9).fit_transform(graph)[:, 0]
    assert abs(spearmanr(first, points[:, np.ptp(points, axis=0).argmax()])[0]) > 0.999


def test_pairs_and_a_hub_beside_a_large_piece():
    star = sparse.csr_array((np.ones(60), (np.zeros(60, int), np.arange(1, 61))), shape=(61, 61))
    pieces = [grid(20, 15)[1], star, *[np.array([[0, 1], [0, 0]])] * 10]
    Y = mapped(sparse.block_diag(pieces)).embedding_
    piece = np.repeat(np.arange(12), [300, 61, *[2] * 10])
    assert (piece[cdist(Y, Y).argsort()[:, 1]] == piece).mean() > 0.98


def test_new_rows_land_among_their_heaviest_edges():
    model = mapped(GRAPH)
    placed = model.transform(GRAPH[:50])
    assert_array_equal(TRUTH[cdist(placed, model.embedding_).argmin(axis=1)], TRUTH[:50])
    assert_allclose(model.transform(1000 * GRAPH[:50].toarray()), placed, atol=1e-2)


def test_a_stopped_map_of_a_graph_goes_on():
    assert_array_equal(
        mapped(GRAPH, max_iter=33).resume(27).embedding_, mapped(GRAPH, max_iter=60).embedding_
    )


def test_the_spectral_start_suits_any_metric():
    Y = TSNE(init="spectral", metric="chebyshev", random_state=0).fit_transform(X)
    assert metrics.silhouette_score(Y, TRUTH) > 0.6


def changed(row, column, weight):
    graph = GRAPH.toarray()
    graph[row, column] = weight
    return graph


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (changed(7, 3, -2), "weight -2 from row 7 to row 3"),
        (changed(7, 3, np.nan), "NaN"),
        (sparse.block_diag([GRAPH, np.eye(3)]), "row 400 .* no edge .* 2 more"),
        (GRAPH[:, :30], "'affinities', X must be square"),
    ],
)
def test_a_bad_graph_is_refused_by_its_cause(graph, cause):
    with pytest.raises(ValueError, match=cause):
        mapped(graph)

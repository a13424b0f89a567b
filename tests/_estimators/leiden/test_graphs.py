"""Leiden on graphs whose communities are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from nube import Leiden


def fit(graph, **arguments):
    return Leiden(metric="affinities", **arguments).fit(graph)


def ring_of_cliques(cliques, size):
    ends = size * np.arange(cliques)
    ring = sparse.coo_array((np.ones(cliques), (ends, np.roll(ends, 1) + 1)), [cliques * size] * 2)
    graph = sparse.block_diag([1 - np.eye(size)] * cliques) + ring + ring.T
    return sparse.csr_array(graph), np.repeat(np.arange(cliques), size)


def planted(sizes, mixing, edges=8, seed=0):
    """Each node draws edges within its group or, with the chance `mixing`, to any node."""
    random, groups = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    starts = np.repeat(np.arange(len(groups)), edges)
    last = np.cumsum(sizes)[groups[starts]]
    inside = random.integers(last - np.array(sizes)[groups[starts]], last)
    anywhere = random.integers(len(groups), size=len(starts))
    ends = np.where(random.random(len(starts)) < mixing, anywhere, inside)
    weights = random.uniform(0.5, 1, len(starts)) * (starts != ends)
    graph = sparse.csr_array((weights, (starts, ends)), [len(groups)] * 2)
    return graph + graph.T, groups


def modularity(graph, labels, resolution):
    A = graph.toarray()
    expected = np.outer(A.sum(1), A.sum(1)) / A.sum()
    return ((A - resolution * expected) * (labels[:, None] == labels)).sum() / A.sum()


def assert_sound(graph, labels):
    """The clusters are connected, and numbered from 0 by falling size."""
    sizes, (starts, ends) = np.bincount(labels), graph.nonzero()
    assert sizes.min() > 0 and (np.diff(sizes) <= 0).all()
    inside = labels[starts] == labels[ends]
    edges = sparse.coo_matrix((np.ones(inside.sum()), (starts[inside], ends[inside])), graph.shape)
    assert connected_components(edges, directed=False)[0] == len(sizes)


@pytest.mark.parametrize(
    "arguments", [{}, {"resolution": 0.5}, {"resolution": 9}, {"n_clusters": 3}]
)
def test_modularity_follows_its_formula(arguments):
    graph, _ = planted([40] * 6, 0.3)
    model = fit(graph, **arguments)
    expected = modularity(graph, model.labels_, model.resolution_)
    assert_allclose(model.modularity_, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("resolution", [1, 3])
def test_modularity_is_igraphs_and_as_high(resolution):
    igraph = pytest.importorskip("igraph")
    graph, _ = planted([20, 40, 80] * 10, 0.3)
    upper = sparse.triu(graph).tocoo()
    peer, weights = igraph.Graph(graph.shape[0], np.c_[upper.row, upper.col]), upper.data.tolist()
    theirs = peer.community_leiden("modularity", weights, resolution).membership
    model = fit(graph, resolution=resolution, min_cluster_size=1)
    ours = peer.modularity(model.labels_.tolist(), weights, resolution)
    assert_allclose(model.modularity_, ours, rtol=0, atol=1e-6)
    assert ours > peer.modularity(theirs, weights, resolution) - 0.002


@pytest.mark.parametrize(("cliques", "size"), [(3, 5), (30, 5), (400, 5), (20, 20), (4, 80)])
def test_auto_finds_each_clique_of_a_ring(cliques, size):
    graph, groups = ring_of_cliques(cliques, size)
    assert adjusted_rand_score(groups, fit(graph).labels_) == 1


def test_plain_modularity_merges_small_cliques():
    assert fit(ring_of_cliques(400, 5)[0], resolution=1).n_clusters_ < 100


@pytest.mark.parametrize("sizes", [[32] * 4, [400, 400], [30] * 50, [30, 60, 120, 240, 480]])
def test_auto_recovers_a_planted_partition(sizes):
    graph, groups = planted(sizes, 0.25)
    model = fit(graph)
    assert model.n_clusters_ == len(sizes)
    assert adjusted_rand_score(groups, model.labels_) > 0.98


def test_auto_recovers_a_few_faint_communities():
    graph, groups = planted([1000] * 3, 0.4)
    assert adjusted_rand_score(groups, fit(graph).labels_) > 0.95


@pytest.mark.parametrize("seed", range(12))
def test_clusters_are_connected_sorted_and_large_enough(seed):
    random = np.random.default_rng(seed)
    graph = sparse.random(200, 200, 0.004 * (1 + seed % 4), "csr", random_state=seed)
    graph.data **= 1 + 10 * (seed % 3)
    graph.data += 1e-20
    count, pieces = connected_components(graph, directed=False)
    least = int(random.integers(1, 8))
    for arguments in [{}, {"resolution": 30 * random.random()}, {"n_clusters": count + 3}]:
        model = fit(graph, min_cluster_size=least, random_state=seed, **arguments)
        assert model.n_clusters_ == arguments.get("n_clusters", model.labels_.max() + 1)
        for labels in model.levels_:
            assert_sound(graph, labels)
            sizes = np.bincount(labels)[labels]
            assert (sizes >= np.minimum(least, np.bincount(pieces)[pieces])).all()


def test_a_small_community_joins_the_neighbour_with_most_weight():
    graph = sparse.block_diag([1 - np.eye(size) for size in (8, 7, 4)]).toarray()
    graph[15, 0] = graph[0, 15] = 0.2
    graph[16, 8] = graph[8, 16] = 0.3
    assert_array_equal(
        fit(graph, resolution=1, min_cluster_size=4).labels_, np.repeat([0, 1, 2], [8, 7, 4])
    )
    assert_array_equal(fit(graph, resolution=1).labels_, np.repeat([1, 0], [8, 11]))


@pytest.mark.parametrize("resolution", ["auto", 0, 1, 50])
@pytest.mark.parametrize("wanted", [1, 2, 7, 12, 30])
def test_n_clusters_gives_exactly_that_many(wanted, resolution):
    graph, groups = planted([25] * 12, 0.1)
    labels = fit(graph, n_clusters=wanted, resolution=resolution, min_cluster_size=2).labels_
    assert labels.max() + 1 == wanted
    assert_sound(graph, labels)
    if wanted == 12:
        assert adjusted_rand_score(groups, labels) > 0.95


def test_n_clusters_merges_the_closest_communities():
    graph, groups = ring_of_cliques(6, 6)
    graph = graph.toarray()
    for first in (2, 14, 26):
        graph[first, first + 6] = graph[first + 6, first] = 1
    assert adjusted_rand_score(groups // 2, fit(graph, n_clusters=3, resolution=1).labels_) == 1


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [(2, "falls into 3 pieces"), (10, "min_cluster_size=5"), (19, "n_samples = 18")],
)
def test_n_clusters_says_why_the_graph_cannot(wanted, reason):
    with pytest.raises(ValueError, match=reason):
        fit(sparse.block_diag([np.ones((6, 6))] * 3), n_clusters=wanted)


def test_isolated_nodes_are_clusters_and_change_no_other():
    graph, groups = ring_of_cliques(10, 6)
    labels = fit(sparse.block_diag([graph, np.eye(200)])).labels_
    assert adjusted_rand_score(np.r_[groups, 10 + np.arange(200)], labels) == 1
    assert_array_equal(fit(np.zeros((3, 3))).labels_, [0, 1, 2])


def test_the_form_and_unit_of_the_weights_change_nothing():
    graph, _ = planted([30] * 5, 0.4)
    expected = fit(graph).labels_
    forms = [graph.toarray(), graph.tocoo(), 2.0**600 * graph, 2.0**-600 * graph]
    for form in [*forms, sparse.triu(graph), graph + sparse.eye(150)]:
        assert_array_equal(fit(form).labels_, expected)


def test_predict_adds_up_the_weights_to_each_cluster():
    graph, _ = planted([30] * 5, 0.1)
    model, new = fit(graph), np.random.default_rng(0).random((40, 150)) ** 9
    expected = (new @ np.eye(5)[model.labels_]).argmax(1)
    assert_array_equal(model.predict(new), expected)
    assert_array_equal(model.predict(sparse.csr_array(new)), expected)
    new[7] = 0
    with pytest.raises(ValueError, match="row 7 of X has no edge"):
        model.predict(new)


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (np.ones((3, 4)), "must be square"),
        (np.ones((1, 4)), "must be square"),
        (np.array([[0, -1.0], [1, 0]]), "cannot be negative"),
        (np.array([[0, np.nan], [1, 0]]), "NaN"),
    ],
)
def test_a_bad_graph_is_refused(graph, reason):
    with pytest.raises(ValueError, match=reason):
        fit(graph)

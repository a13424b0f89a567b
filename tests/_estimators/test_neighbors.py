"""KNeighborsTransformer against scikit-learn's, and against all the distances."""

import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import neighbors
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from nube import TSNE, KNeighborsTransformer, metrics

RANDOM = np.random.default_rng(0)
X, NEW = np.split(RANDOM.normal(size=(260, 12)) * (RANDOM.random((260, 12)) < 0.7), [200])


def embeddings(rows, columns=128):
    """Rows near a surface of twelve dimensions, and so with neighbours in many cells."""
    random = np.random.default_rng(1)
    surface = np.tanh(random.normal(size=(rows, 12)) @ random.normal(size=(12, columns)) / 3)
    return (surface + 0.05 * random.normal(size=surface.shape)).astype(np.float32)


def assert_same_graph(ours, theirs):
    assert type(ours) is sparse.csr_matrix
    assert ours.shape == theirs.shape
    assert_array_equal(ours.indptr, theirs.indptr)
    assert_array_equal(ours.indices, theirs.indices)
    assert_allclose(ours.data, theirs.data, atol=2e-7)


@parametrize_with_checks([KNeighborsTransformer()])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("options", [{}, {"p": 1}, {"metric": "cosine"}], ids=str)
def test_the_graph_is_scikit_learns(mode, layout, options):
    ours = KNeighborsTransformer(mode=mode, n_neighbors=7, **options)
    theirs = neighbors.KNeighborsTransformer(mode=mode, n_neighbors=7, **options)
    assert_same_graph(ours.fit_transform(layout(X)), theirs.fit_transform(X))
    assert_same_graph(ours.transform(layout(NEW)), theirs.transform(NEW))
    assert_same_graph(ours.kneighbors_graph(mode=mode), theirs.kneighbors_graph(mode=mode))
    assert_array_equal(ours.kneighbors(NEW, 3, False), theirs.kneighbors(NEW, 3, False))
    assert (ours.recall_, ours.effective_metric_) == (1, theirs.effective_metric_)


@pytest.mark.parametrize(
    "options",
    [{"p": 3}, {"p": np.inf}, {"metric": "chebyshev"}, {"metric": lambda a, b: abs(a - b).sum()}],
)
def test_other_metrics(options):
    ours, theirs = KNeighborsTransformer(**options), neighbors.KNeighborsTransformer(**options)
    rows, new = X[:60] + RANDOM.random((60, 12)), NEW + RANDOM.random(NEW.shape)
    assert_allclose(ours.fit_transform(rows).data, theirs.fit_transform(rows).data)
    assert_allclose(ours.transform(new).data, theirs.transform(new).data)


def test_precomputed_distances_dense_or_as_a_graph():
    expected = neighbors.KNeighborsTransformer().fit_transform(X)
    wider = KNeighborsTransformer(n_neighbors=9).fit_transform(X)
    for given in (cdist(X, X), wider):
        assert_same_graph(
            KNeighborsTransformer(metric="precomputed").fit_transform(given), expected
        )
    with pytest.raises(ValueError, match="row 0 of the sparse graph X has under 12"):
        KNeighborsTransformer(metric="precomputed", n_neighbors=12).fit_transform(wider)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("origin", "unit"), [(1e9, 1), (0, 1e-150), (0, 1e150)])
def test_distances_keep_their_digits(layout, origin, unit):
    rows = (X + origin) * unit
    distances, indices = KNeighborsTransformer().fit(layout(rows)).kneighbors()
    exact = cdist(rows / unit - origin, rows / unit - origin) * unit
    assert_allclose(distances, np.sort(exact)[:, 1:6], rtol=1e-11)
    assert_array_equal(indices, exact.argsort()[:, 1:6])


def test_each_row_is_its_own_first_neighbour_among_copies():
    graph = KNeighborsTransformer(n_neighbors=3).fit_transform(np.ones((30, 2)))
    assert_array_equal(graph.indices[::4], np.arange(30))
    assert not graph.data.any()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("recall", [0.8, 0.98, 1])
@pytest.mark.kernels
def test_the_recall_holds_for_fitted_and_new_rows(metric, recall):
    rows, new = np.split(embeddings(8700), [8000])
    model = KNeighborsTransformer(n_neighbors=10, metric=metric, recall=recall).fit(rows)
    own = tuple(found[:700] for found in model.kneighbors())
    for queries, (distances, indices), first in [
        (rows[:700], own, 1),
        (new, model.kneighbors(new), 0),
    ]:
        exact = pairwise_distances(queries.astype(float), rows.astype(float), metric=metric)
        assert_allclose(distances, np.take_along_axis(exact, indices, 1), rtol=1e-9)
        assert (np.diff(distances) >= 0).all()
        found = (distances <= np.sort(exact)[:, first + 9, None] * (1 + 1e-9)).mean()
        assert recall - 0.005 * (recall < 1) <= found <= recall + 0.1
        assert model.recall_ == pytest.approx(found, abs=0.03 * (recall < 1))


def test_an_approximate_search_depends_on_neither_threads_nor_batch():
    rows, new = np.split(embeddings(8700), [8000])
    one, three = (
        KNeighborsTransformer(recall=0.98, n_jobs=threads).fit(rows) for threads in (1, 3)
    )
    assert one.recall_ < 1
    assert_array_equal(one.kneighbors()[1], three.kneighbors()[1])
    assert_array_equal(one.kneighbors(new)[1][:5], three.kneighbors(new[:5])[1])
    assert_array_equal(pickle.loads(pickle.dumps(one)).kneighbors(new), one.kneighbors(new))
    assert len(pickle.dumps(one)) < 1.01 * rows.nbytes


def test_tight_clusters_far_apart_keep_their_recall():
    rows = embeddings(8000) + np.float32(3000) * RANDOM.normal(size=(4, 128))[np.arange(8000) % 4]
    found = KNeighborsTransformer(recall=0.98).fit(rows).kneighbors()[0][:400]
    assert (found <= np.sort(cdist(rows[:400], rows))[:, 5, None] * (1 + 1e-9)).mean() > 0.97


def test_a_large_table_is_searched_exactly_by_default():
    rows = embeddings(8000)
    found = KNeighborsTransformer().fit(rows).kneighbors(rows[:600] + 0.1)[0]
    assert_allclose(found, np.sort(cdist(rows[:600] + 0.1, rows))[:, :5], rtol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("are_fitted", [True, False])
@pytest.mark.kernels
def test_the_recall_holds_for_rows_outside_the_clusters(metric, are_fitted):
    random = np.random.default_rng(2)
    rows = np.repeat(random.normal(size=(250, 100)), 32, axis=0)
    rows += 0.1 * random.normal(size=rows.shape)
    odd = random.normal(size=(50, 100))
    rows = np.vstack([odd, rows]) if are_fitted else rows
    model = KNeighborsTransformer(n_neighbors=12, metric=metric, recall=0.98).fit(rows)
    last = np.sort(cdist(odd, rows, metric))[:, [11]]
    assert (model.kneighbors(odd)[0] <= last * (1 + 1e-9)).mean() > 0.97


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="a newer setting")
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csr_array])
def test_the_graph_follows_the_sparse_interface_setting(kind):
    with sklearn.config_context(sparse_interface=kind.__name__.replace("csr_", "sp")):
        assert type(KNeighborsTransformer().fit_transform(X)) is kind


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("count", [4, 150])
def test_neighbours_among_distant_groups_of_every_size(metric, count):
    random = np.random.default_rng(3)
    sizes = [500, 300, 120, 60, 1, 1]
    rows = np.repeat(1e5 * random.normal(size=(6, 7)), sizes, axis=0) + random.normal(size=(982, 7))
    rows[:250, 0] += 1e2
    new = np.vstack([rows[::9] + 0.1, 1e5 * random.normal(size=(9, 7))])
    model = KNeighborsTransformer(n_neighbors=count, metric=metric).fit(rows)
    for queries, found, first in [(rows, model.kneighbors(), 1), (new, model.kneighbors(new), 0)]:
        if metric == "cosine":
            exact = cdist(normalize(queries), normalize(rows), "sqeuclidean") / 2
        else:
            exact = cdist(queries, rows, metric)
        assert_allclose(found[0], np.sort(exact)[:, first : first + count], rtol=2e-7)


def test_naming_an_algorithm_asks_for_an_exact_search():
    assert KNeighborsTransformer(algorithm="brute", recall=0.5).fit(embeddings(8000)).recall_ == 1


def test_one_graph_serves_scikit_learn_and_a_map():
    rows, truth = make_blobs(300, 5, centers=3, random_state=0)
    search = KNeighborsTransformer(n_neighbors=40)
    labels = make_pipeline(search, DBSCAN(2.5, metric="precomputed")).fit_predict(rows)
    assert_array_equal(labels, DBSCAN(2.5).fit_predict(rows))
    mapping = make_pipeline(search, TSNE(perplexity=10, metric="precomputed", init="spectral"))
    assert metrics.silhouette_score(mapping.fit_transform(rows), truth) > 0.6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"recall": 0}, "recall"),
        ({"recall": 98}, "recall"),
        ({"mode": "weights"}, "mode"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"n_neighbors": 200}, "201 neighbours a row .* only 200"),
        ({"algorithm": "tree"}, "algorithm"),
        ({"p": -1}, "p must"),
        ({"metric": "nearness"}, "nearness"),
        ({"metric": "precomputed"}, "square"),
    ],
)
def test_a_bad_argument_is_named_and_the_fit_is_kept(options, cause):
    model = KNeighborsTransformer().fit(NEW)
    with pytest.raises(ValueError, match=cause):
        model.set_params(**options).fit_transform(X)
    assert model.n_samples_fit_ == len(NEW)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import metrics as reference

from nube import metrics

SCORES = [metrics.silhouette_score, metrics.calinski_harabasz_score, metrics.davies_bouldin_score]
DISTANCES = ["euclidean", "sqeuclidean", "cosine", "manhattan"]
# Two pairs on a line, and their three scores worked by hand.
LINE = np.array([[0.0], [2], [10], [14]])
BY_HAND = [(10 / 12 + 8 / 10 + 5 / 9 + 9 / 13) / 4, 121 / 5, 3 / 11]


def blobs(seed):
    """Overlapping clusters of uneven size, and one singleton."""
    random = np.random.default_rng(seed)
    rows, columns, k = random.integers([30, 2, 2], [400, 40, 15])
    labels = random.choice(k, rows, p=random.dirichlet(np.ones(k)))
    X = random.normal(size=(k, columns))[labels] * random.uniform(0, 5)
    labels[0] = k
    return X + random.normal(size=X.shape), labels


def davies_bouldin(X, labels):
    """From direct differences: scikit-learn's dot products cost a singleton eight digits."""
    groups = [X[labels == label] for label in np.unique(labels)]
    means = np.array([group.mean(0) for group in groups])
    spreads = np.array([cdist(group, [group.mean(0)]).mean() for group in groups])
    gaps = cdist(means, means) + np.diag(np.full(len(means), np.inf))
    return ((spreads[:, None] + spreads) / gaps).max(1).mean()


@pytest.mark.parametrize("seed", range(12))
def test_scores_match_scikit_learn(seed):
    X, labels = blobs(seed)
    for metric in DISTANCES:
        expected = reference.silhouette_samples(X, labels, metric=metric)
        assert_allclose(metrics.silhouette_samples(X, labels, metric=metric), expected, 0, 1e-10)
        score = metrics.silhouette_score(X, labels, metric=metric)
        assert score == pytest.approx(expected.mean(), abs=1e-10)
    given = metrics.silhouette_samples(cdist(X, X), labels, metric="precomputed")
    assert_allclose(given, reference.silhouette_samples(X, labels), 0, 1e-10)
    expected = reference.calinski_harabasz_score(X, labels)
    assert metrics.calinski_harabasz_score(X, labels) == pytest.approx(expected, rel=1e-10)
    expected = davies_bouldin(X, labels)
    assert metrics.davies_bouldin_score(X, labels) == pytest.approx(expected, rel=1e-10)
    expected = reference.davies_bouldin_score(X, labels % 2)
    assert metrics.davies_bouldin_score(X, labels % 2) == pytest.approx(expected, rel=1e-10)
    error = sum(X[labels == label].var(0).sum() * np.sum(labels == label) for label in set(labels))
    assert metrics.squared_error(X, labels) == pytest.approx(error, rel=1e-10)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, np.asfortranarray])
def test_the_form_of_the_table_does_not_matter(form):
    X, labels = blobs(1)
    X[X < 0.5] = 0
    X[3] = 0
    for metric in DISTANCES:
        expected = reference.silhouette_samples(X, labels, metric=metric)
        found = metrics.silhouette_samples(form(X), labels, metric=metric)
        assert_allclose(found, expected, 0, 1e-10)
    for score in (*SCORES, metrics.squared_error):
        assert score(form(X), labels) == pytest.approx(score(X, labels), rel=1e-10)


@pytest.mark.parametrize("unit", [1, 1e-9, 1e20, 1e-200, 1e200])
def test_the_unit_does_not_matter(unit):
    assert [score(LINE * unit, list("bbaa")) for score in SCORES] == pytest.approx(BY_HAND, 1e-10)


@pytest.mark.parametrize(("dtype", "origin", "error"), [("f8", 1e9, 1e-7), ("f4", 5e4, 1e-5)])
def test_the_origin_does_not_matter_beyond_the_rounding_of_the_input(dtype, origin, error):
    X, labels = blobs(2)
    far = (X + origin).astype(dtype)
    near = far.astype(np.float64) - origin
    for score in (*SCORES, metrics.squared_error):
        assert score(far, labels) == pytest.approx(score(near, labels), rel=error)
    assert metrics.silhouette_samples(far, labels).dtype == dtype


def test_tight_clusters_far_apart_keep_their_digits():
    random = np.random.default_rng(0)
    labels = np.arange(120) % 4
    X = random.normal(size=(120, 6)) + np.array([0, 3, 1e8, 1e8 + 3])[labels, None]
    expected = reference.silhouette_samples(cdist(X, X), labels, metric="precomputed")
    assert_allclose(metrics.silhouette_samples(X, labels), expected, 0, 1e-7)


def test_threads_do_not_change_the_bits():
    X = np.random.default_rng(0).normal(size=(3000, 9))
    labels = X[:, :3].argmax(1)
    for score in (*SCORES, metrics.silhouette_samples, metrics.squared_error):
        assert_array_equal(score(X, labels, n_jobs=1), score(X, labels, n_jobs=5))


@pytest.mark.parametrize("metric", ["l1", "l2", "cityblock", "precomputed"])
def test_a_sample_is_the_one_scikit_learn_draws(metric):
    X, labels = blobs(3)
    X = cdist(X, X) if metric == "precomputed" else X
    options = {"metric": metric, "sample_size": 25, "random_state": 4}
    expected = reference.silhouette_score(X, labels, **options)
    assert metrics.silhouette_score(X, labels, **options) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("diagonal", [0, 3])
def test_precomputed_distances_of_any_type_and_diagonal(dtype, diagonal):
    distances = [[0, 50, 200, 200], [50, 0, 250, 250], [200, 250, 0, 90], [200, 250, 90, 0]]
    distances = (distances + diagonal * np.eye(4)).astype(dtype)
    found = metrics.silhouette_samples(distances, [0, 0, 1, 1], metric="precomputed")
    assert_allclose(found, [0.75, 0.8, 0.6, 0.6], rtol=1e-7)


def test_clusters_with_one_mean_are_the_worst_and_points_are_the_best():
    assert metrics.davies_bouldin_score([[-1], [1], [-5], [5]], [0, 0, 1, 1]) == np.inf
    points, labels = np.repeat([[0.1], [0.7]], 3, axis=0), [0, 0, 0, 1, 1, 1]
    assert [score(points, labels) for score in SCORES] == [1, np.inf, 0]
    assert [score(np.full((6, 2), 0.1), labels) for score in SCORES] == [0, 1, 0]


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("labels", [[0, 0, 0, 0], [0, 1, 2, 3]])
def test_one_cluster_and_only_singletons_are_refused(score, labels):
    with pytest.raises(ValueError, match=f"Number of labels is {len(set(labels))} in 4 rows"):
        score(LINE, labels)


def test_squared_error_takes_any_labelling_but_cannot_overflow():
    assert metrics.squared_error(LINE, [0, 0, 0, 0]) == pytest.approx(131)
    assert metrics.squared_error(LINE, [0, 1, 2, 3]) == 0
    with pytest.raises(ValueError, match="too large"):
        metrics.squared_error(LINE * 1e200, [0, 0, 1, 1])


@pytest.mark.parametrize("score", [*SCORES, metrics.squared_error, metrics.evaluate])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_named(score, bad):
    frame = pd.DataFrame({"width": [1.0, 2, 3, 4], "depth": [1, 2, bad, 4]})
    with pytest.raises(ValueError, match="depth"):
        score(frame, [0, 0, 1, 1])


def test_bad_distances_are_refused():
    with pytest.raises(ValueError, match="metric must be one of"):
        metrics.silhouette_score(LINE, [0, 0, 1, 1], metric="hamming")
    with pytest.raises(ValueError, match="must be square"):
        metrics.silhouette_score(LINE, [0, 0, 1, 1], metric="precomputed")
    with pytest.raises(ValueError, match=r"(?i)negative"):
        metrics.silhouette_score(-cdist(LINE, LINE), [0, 0, 1, 1], metric="precomputed")


@pytest.mark.parametrize("fill_value", [1e12, 1e24, 9.97e36])
def test_a_fill_value_in_float32_leaves_the_other_silhouettes_right(fill_value):
    labels = np.arange(120) % 3
    X = np.random.default_rng(0).normal(4 * labels[:, None], size=(120, 10)).astype(np.float32)
    expected = metrics.silhouette_samples(X.astype(np.float64), labels)
    X = np.vstack([X, np.full(10, fill_value, np.float32)])
    found = metrics.silhouette_samples(X, np.append(labels, 3))
    assert_allclose(found[:-1], expected, atol=1e-6)


def test_a_sample_that_misses_the_other_cluster_takes_the_blame():
    X, labels = np.arange(2000.0)[:, None], np.arange(2000) == 1999
    with pytest.raises(ValueError, match=r"holds 1 of the 2 clusters.*sample_size"):
        metrics.silhouette_score(X, labels, sample_size=10, random_state=0)
    with pytest.raises(ValueError, match="Number of labels is 1 in 2000 rows"):
        metrics.silhouette_score(X, np.zeros(2000), sample_size=10)


def test_sparse_distances_are_read_if_those_left_out_can_be_zero():
    X = np.random.default_rng(0).normal(size=(12, 2))[np.arange(30) % 12]
    labels, distances = np.arange(30) % 4, np.hypot.reduce(X[:, None] - X, axis=2)
    found = metrics.silhouette_samples(sparse.coo_array(distances), labels, metric="precomputed")
    assert_allclose(found, metrics.silhouette_samples(X, labels))
    for reach in (0.5, 0.99):
        graph = sparse.csr_array(distances * (distances < reach * distances.max()))
        with pytest.raises(ValueError, match="needs every distance"):
            metrics.silhouette_score(graph, labels, metric="precomputed")


def test_a_small_float32_table_gets_its_silhouettes_to_the_last_digit():
    X, labels = np.random.default_rng(0).random((40, 3), np.float32), np.arange(40) % 2
    exact = metrics.silhouette_samples(X.astype(np.float64), labels).astype(np.float32)
    assert (metrics.silhouette_samples(X, labels) == exact).all()


@pytest.mark.parametrize("clusters", [4, 8, 7])
def test_float32_silhouettes_among_distant_groups(clusters):
    random, rows = np.random.default_rng(0), np.arange(800)
    X = (1e5 * random.normal(size=(4, 20))[rows % 4] + random.normal(size=(800, 20))).astype("f4")
    distances = np.linalg.norm(X.astype("f8")[:, None] - X, axis=2)
    expected = metrics.silhouette_samples(distances, rows % clusters, metric="precomputed")
    np.testing.assert_allclose(metrics.silhouette_samples(X, rows % clusters), expected, atol=1e-5)

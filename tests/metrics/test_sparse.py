"""Sparse input gives what dense input gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

from nube import metrics

RANDOM = np.random.default_rng(0)
LABELS = np.arange(150) % 5
THIN = RANDOM.normal(size=(150, 12)) * (RANDOM.random((150, 12)) < 0.3)
MAP = RANDOM.normal(size=(150, 2))
TABLES = {
    "thin": THIN,
    "a time stamp": np.c_[THIN, np.full(150, 1.7e9)],
    "a vast constant": np.c_[THIN, np.full(150, -1e12)],
    "a stamp with gaps": np.c_[THIN, 1.7e9 * (LABELS > 0)],
    "far origins": np.c_[THIN, 1e8 * np.eye(5)[LABELS]],
    "a far origin": THIN + 1e7,
    "copies": np.array([[0.1, 0.1], [0.1, 0.1], [5, 0], [0, 0.7], [0, 0]])[LABELS],
    "one row": np.full((150, 3), 0.1),
    "zeros": np.zeros((150, 3)),
    "short documents": 1.0 * (RANDOM.random((150, 90)) < 0.03),
    "tenths": RANDOM.integers(3, size=(150, 6)) / 10,
    "tiny": THIN * 1e-150,
}


@pytest.mark.parametrize("name", TABLES)
def test_scores_from_the_means(name):
    X = TABLES[name]
    for score in (
        metrics.squared_error,
        metrics.calinski_harabasz_score,
        metrics.davies_bouldin_score,
    ):
        assert score(sparse.csr_array(X), LABELS) == pytest.approx(score(X, LABELS), 1e-7, 0)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("name", TABLES)
def test_scores_from_distances(name, metric):
    X, thin = TABLES[name], sparse.csr_array(TABLES[name])
    found, expected = (metrics.silhouette_samples(Z, LABELS, metric=metric) for Z in (thin, X))
    assert_allclose(found, expected, atol=1e-6)
    for score in (metrics.trustworthiness, metrics.neighbor_recall):
        assert score(thin, MAP, metric=metric) == pytest.approx(score(X, MAP, metric=metric))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("name", ["far origins", "a stamp with gaps"])
def test_ranks_keep_their_digits_far_from_the_middle(name, layout):
    X = TABLES[name]
    Y = MAP + 100 * LABELS[:, None]
    expected = metrics.trustworthiness(cdist(X, X), Y, metric="precomputed")
    assert metrics.trustworthiness(layout(X), Y) == expected


def test_empty_columns_change_no_score():
    """Dense means of 75 clusters would take 600 GB at this width."""
    thin, labels = sparse.csr_array(THIN), np.arange(150) // 2
    wide = sparse.csr_array((thin.data, thin.indices * 10**7, thin.indptr), shape=(150, 10**9))
    for metric in ("euclidean", "cosine"):
        found, expected = (metrics.evaluate(Z, labels, metric=metric) for Z in (wide, thin))
        assert dict(found) == dict(expected)
    assert metrics.trustworthiness(wide, MAP) == metrics.trustworthiness(thin, MAP)

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from nube import KMeans, MiniBatchKMeans, choose_k


def rays(rows=900, columns=30, k=6):
    random = np.random.default_rng(0)
    truth = np.arange(rows) % k
    X = random.normal(size=(k, columns))[truth] + 0.3 * random.normal(size=(rows, columns))
    return X * random.lognormal(0, 3, (rows, 1)), truth


@pytest.mark.parametrize("form", [np.float64, np.float32, sparse.csr_array])
@pytest.mark.parametrize("k", [6, 40])
def test_fit_finds_directions_as_well_as_the_full_fit(form, k):
    X, truth = rays(k=k)
    X[::100] = 0
    model = MiniBatchKMeans(k, metric="cosine", random_state=0).fit(form(X))
    costs = np.nan_to_num(cdist(X, model.cluster_centers_, "cosine"), nan=1)
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1, rtol=1e-6)
    assert_array_equal(model.labels_, costs.argmin(axis=1))
    assert_allclose(model.inertia_, costs.min(axis=1).sum(), rtol=1e-5)
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    assert model.inertia_ < 1.01 * KMeans(k, metric="cosine", random_state=0).fit(X).inertia_


def test_the_estimate_of_the_inertia_counts_rows_of_zeros():
    X, _ = rays()
    X[::3] = 0
    model = MiniBatchKMeans(4, metric="cosine", compute_labels=False, random_state=0).fit(X)
    assert_allclose(model.inertia_, -model.score(X), rtol=0.02)


def test_partial_fit_keeps_the_direction_of_each_running_sum():
    (X, truth), weights = rays(), np.arange(900) % 5 + 1.0
    model = MiniBatchKMeans(6, init=X[:6], metric="cosine")
    for part in np.array_split(np.arange(900), 7):
        model.partial_fit(X[part], sample_weight=weights[part])
        assert_array_equal(model.labels_, truth[part])
        assert_allclose(model.inertia_, -model.score(X[part], sample_weight=weights[part]))
    model.partial_fit(np.zeros((3, 30)))
    sums = (truth == np.arange(6)[:, None]) * weights @ normalize(X)
    assert_allclose(model.cluster_centers_, normalize(sums))
    with pytest.raises(ValueError, match="metric cannot change"):
        model.set_params(metric="euclidean").partial_fit(X)


@pytest.mark.parametrize("form", [np.float32, sparse.csr_array])
def test_choose_k_counts_directions(form):
    X, truth = rays(300)
    choice = choose_k(form(X), metric="cosine", max_samples=200, random_state=0)
    assert (choice.k, choice.has_clusters, choice.model.metric) == (6, True, "cosine")
    assert adjusted_rand_score(truth, choice.model.labels_) == 1
    assert_allclose(choice.table["error"][4], choice.model.inertia_, rtol=0.05)


@pytest.mark.parametrize("columns", [2, 3, 20])
def test_choose_k_sees_no_clusters_in_even_directions(columns):
    X = np.random.default_rng(0).normal(size=(600, columns))
    assert not choose_k(X, metric="cosine", random_state=0).has_clusters

"""`k_means` and `kmeans_plusplus`."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from nube import KMeans, k_means, kmeans_plusplus

GROUPS = np.arange(200) % 5
X = np.random.default_rng(0).normal(size=(200, 5)) + 1000 * np.eye(5)[GROUPS]


def test_k_means_returns_what_the_estimator_finds():
    arguments, weights = {"init": "random", "n_init": 2, "random_state": 3}, 1 + np.arange(200) % 3
    model = KMeans(7, **arguments).fit(X, sample_weight=weights)
    found = k_means(X, 7, sample_weight=weights, return_n_iter=True, **arguments)
    wanted = model.cluster_centers_, model.labels_, model.inertia_, model.n_iter_
    for ours, theirs in zip(found, wanted, strict=True):
        assert_array_equal(ours, theirs)
    assert len(k_means(X, 7)) == 3


@pytest.mark.parametrize("trials", [None, 1, 20])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("container", [np.asarray, sparse.csc_matrix])
def test_kmeans_plusplus_picks_a_row_of_each_group(container, dtype, trials):
    rows = X.astype(dtype)
    centres, indices = kmeans_plusplus(container(rows), 5, random_state=0, n_local_trials=trials)
    assert sorted(GROUPS[indices]) == [0, 1, 2, 3, 4]
    assert (type(centres), centres.dtype) == (np.ndarray, dtype)
    assert_array_equal(centres, rows[indices])


def test_kmeans_plusplus_follows_the_seed_and_the_weights():
    picks = [kmeans_plusplus(X, 9, sample_weight=GROUPS > 1, random_state=s)[1] for s in (0, 0, 1)]
    assert picks[0].tolist() == picks[1].tolist() != picks[2].tolist()
    assert GROUPS[np.concatenate(picks)].min() == 2


@pytest.mark.parametrize(
    "bad", [{"n_clusters": 201}, {"n_local_trials": 0}, {"x_squared_norms": np.ones(3)}]
)
def test_kmeans_plusplus_names_a_bad_argument(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        kmeans_plusplus(X, **{"n_clusters": 2} | bad)

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs

from nube import KMeans, MiniBatchKMeans

X = make_blobs(8000, 6, centers=12, random_state=0)[0]


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_comes_near_the_full_fit(layout):
    best = KMeans(12, random_state=0).fit(X).inertia_
    assert MiniBatchKMeans(12, random_state=0).fit(layout(X)).inertia_ < 1.02 * best


def test_partial_fit_matches_scikit_learn_from_the_same_start():
    options = {"init": X[:12], "n_init": 1, "reassignment_ratio": 0}
    ours, theirs = MiniBatchKMeans(12, **options), cluster.MiniBatchKMeans(12, **options)
    for batch in np.split(X, 16):
        for model in (ours, theirs):
            model.partial_fit(batch, sample_weight=1 + np.arange(500) % 3)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-10)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert ours.n_steps_ == 16
    assert ours.partial_fit(X[:1]).labels_.shape == (1,)


def test_a_weight_counts_once():
    rows, weights = np.tile([[0.0], [1.0]], (2000, 1)), np.tile([1.0, 4.0], 2000)
    fit = MiniBatchKMeans(1, random_state=0).fit(rows, sample_weight=weights)
    assert fit.cluster_centers_[0, 0] == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("batch_size", [3, 1024])
def test_every_cluster_is_used(batch_size):
    for seed in range(5):
        fit = MiniBatchKMeans(25, batch_size=batch_size, random_state=seed).fit(X[:32])
        assert len(set(fit.labels_)) == 25
        assert_array_equal(fit.labels_, cdist(X[:32], fit.cluster_centers_).argmin(1))


def test_without_labels_the_inertia_is_an_estimate():
    fit = MiniBatchKMeans(12, compute_labels=False, random_state=0).fit(X)
    assert not hasattr(fit, "labels_")
    assert fit.inertia_ == pytest.approx(-fit.score(X), rel=0.1)


def test_a_memory_mapped_file_is_not_copied(tmp_path):
    np.save(tmp_path / "rows.npy", np.tile(X, (4, 8)))
    mapped, model = np.load(tmp_path / "rows.npy", mmap_mode="r"), MiniBatchKMeans(12)
    tracemalloc.start()
    model.fit(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 10

"""Clusters that are far apart, in so many noisy columns that single distances hardly show it."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from nube import KMeans, MiniBatchKMeans


def mixture(sizes, columns, gap):
    random, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    means = np.linalg.qr(random.normal(size=(columns, len(sizes))))[0].T * gap / 2**0.5
    return means[truth] + random.normal(size=(len(truth), columns)), truth


@pytest.mark.parametrize(
    ("model", "container"),
    [
        (KMeans(), np.float32),
        (KMeans(), sparse.csr_array),
        (KMeans(metric="cosine"), np.asarray),
        (KMeans(size_min=10), np.asarray),
        (MiniBatchKMeans(), np.asarray),
    ],
    ids=["float32", "sparse", "cosine", "size limits", "mini-batches"],
)
@pytest.mark.parametrize(
    ("sizes", "columns", "gap"),
    [([20] * 6, 3000, 22), ([25] * 40, 300, 12), ([200, 100, 50, 50, 30, 30], 1500, 15)],
)
def test_the_default_start_finds_them(model, container, sizes, columns, gap):
    X, truth = mixture(sizes, columns, gap)
    labels = model.set_params(n_clusters=len(sizes), random_state=0).fit_predict(container(X))
    assert adjusted_rand_score(truth, labels) > 0.97


def test_a_far_group_does_not_hide_the_others():
    X, truth = mixture([30] * 8, 2000, 18)
    X[truth < 4, 0] += 1000
    assert adjusted_rand_score(truth, KMeans(8, random_state=0).fit_predict(X)) == 1

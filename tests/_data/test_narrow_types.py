"""float16, int8 and uint8 are read in place, and give what their float64 copy gives."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nube import (
    PCA,
    HierarchicalKMeans,
    IncrementalPCA,
    KMeans,
    MiniBatchKMeans,
    TruncatedSVD,
    kmeans_plusplus,
)

types = pytest.mark.parametrize("dtype", [np.float16, np.int8, np.uint8])
layouts = pytest.mark.parametrize(
    "layout", [np.asarray, np.asfortranarray, lambda X: np.repeat(X, 2, axis=1)[::-1, ::2]]
)


def table(dtype, rows=700, columns=40):
    random = np.random.default_rng(0)
    X = random.normal(size=(8, columns))[np.arange(rows) % 8] + random.normal(size=(rows, columns))
    return (X * 15 + (120 if dtype == np.uint8 else 0)).clip(-128, 255).astype(dtype)


@types
@layouts
@pytest.mark.parametrize("columns", [1, 3, 300])
@pytest.mark.parametrize("kind", [KMeans, MiniBatchKMeans])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.kernels
def test_k_means(dtype, layout, columns, kind, metric):
    X = layout(table(dtype, columns=columns + (metric == "cosine")))
    wide = X.astype(float)
    narrow, expected = (kind(8, metric=metric, random_state=0).fit(each) for each in (X, wide))
    assert narrow.cluster_centers_.dtype == narrow.transform(X).dtype == np.float64
    assert_array_equal(narrow.labels_, expected.labels_)
    assert_allclose(narrow.cluster_centers_, expected.cluster_centers_, atol=1e-10)
    assert_allclose(narrow.transform(X), expected.transform(wide), atol=1e-10)
    assert_array_equal(narrow.predict(X[:2]), expected.labels_[:2])


@types
@layouts
@pytest.mark.parametrize("solver", ["covariance_eigh", "gram", "full", "arpack"])
def test_pca(dtype, layout, solver):
    X = layout(table(dtype, 90))
    wide = X.astype(float)
    narrow, expected = (PCA(4, svd_solver=solver).fit(each) for each in (X, wide))
    assert narrow.components_.dtype == narrow.transform(X).dtype == np.float64
    assert_allclose(narrow.transform(X), expected.transform(wide), atol=1e-9)
    assert_allclose(narrow.score_samples(X), expected.score_samples(wide))


@types
def test_batches_and_starts_are_float64(dtype):
    X = table(dtype)
    wide = X.astype(float)
    assert_allclose(
        IncrementalPCA(3).partial_fit(X[:50]).partial_fit(X[50:]).components_,
        PCA(3).fit(wide).components_,
        atol=1e-10,
    )
    assert MiniBatchKMeans(3).partial_fit(X).cluster_centers_.dtype == np.float64
    assert kmeans_plusplus(X, 3)[0].dtype == np.float64
    seen = []
    KMeans(3, init=lambda X, k, random_state: seen.append(X.dtype) or X[:k], n_init=1).fit(X)
    assert seen == [np.float64]


@pytest.mark.parametrize(
    "model",
    [KMeans(2), MiniBatchKMeans(2), HierarchicalKMeans(2), PCA(2), TruncatedSVD()],
    ids=repr,
)
def test_an_infinite_float16_is_named(model):
    X = table(np.float16)
    X[41, 7] = np.inf
    with pytest.raises(ValueError, match="row 41, column 7"):
        model.fit(X)


@types
def test_numpy_makes_no_copy_of_a_mapped_file(dtype, tmp_path):
    np.save(tmp_path / "rows.npy", table(dtype, 20_000, 100))
    X = np.load(tmp_path / "rows.npy", mmap_mode="r")
    for model in (
        KMeans(3, max_iter=2),
        MiniBatchKMeans(3),
        HierarchicalKMeans(3),
        PCA(2),
        IncrementalPCA(2),
        TruncatedSVD(),
    ):
        tracemalloc.start()
        model.fit_transform(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < X.nbytes / 2


PEAK = """
import resource
import numpy as np
from nube import PCA, KMeans
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
X = np.random.default_rng(0).integers(0, 255, (100_000, 1024), np.uint8)
before = peak()
KMeans(16, max_iter=3, n_jobs=2).fit(X), PCA(2, n_jobs=2).fit(X[:, :256])
print((peak() - before) / X.nbytes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss has other units elsewhere")
@pytest.mark.kernels
def test_the_kernels_keep_no_copy_of_bytes():
    assert float(subprocess.check_output([sys.executable, "-c", PEAK])) < 0.5

"""`nearest_centers` with a recall, on just enough rows and centres to be searched by an index."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import normalize

from nube import KMeans

SIZE, COLUMNS = 5000, 72
metrics = pytest.mark.parametrize("metric", ["euclidean", "cosine"])


def rows(count=SIZE, seed=0):
    """Ten dimensions' worth of spread, so that an index can rule out most centres."""
    axes = np.random.default_rng(9).normal(size=(10, COLUMNS))
    return 8 * np.random.default_rng(seed).normal(size=(count, 10)) @ axes


CENTRES = rows(seed=1)


def distances_to(labels, X, model):
    X, listed = X.astype(float), model.cluster_centers_.astype(float)[labels]
    if model.metric == "cosine":
        return 1 - np.einsum("ij,ikj->ik", normalize(X), listed) / np.linalg.norm(listed, axis=2)
    return np.linalg.norm(X[:, None] - listed, axis=2)


def recalls(model, X, n, recall=0.9):
    """Check the result's form and distances, and return each row's recall. A tie counts."""
    (distances, labels), exact = (model.nearest_centers(X, n, recall=r) for r in (recall, 1))
    assert (distances.dtype, labels.dtype) == (exact[0].dtype, exact[1].dtype)
    assert distances.shape == labels.shape == (len(X), n)
    assert_allclose(distances, distances_to(labels, X, model), rtol=2e-7, atol=1e-12)
    assert (np.diff(distances) >= 0).all() and np.diff(np.sort(labels)).all()
    return (distances <= exact[0][:, -1:] * (1 + 2e-7) + 1e-12).mean(axis=1)


@metrics
@pytest.mark.parametrize(
    ("dtype", "n"), [(np.float64, 1), (np.float32, 8), (np.float16, 1), (np.int8, 3)]
)
def test_the_recall_is_met_with_exact_distances(metric, dtype, n):
    X = rows().clip(-127, 127).astype(dtype)
    assert 0.9 <= recalls(KMeans.from_centers(CENTRES, metric=metric), X, n).mean() < 1


@metrics
def test_odd_rows_get_the_recall_too(metric):
    X, noise = rows(), np.random.default_rng(2).normal(size=(250, COLUMNS))
    odd = [20 * X[:250], 30 * noise, X[:250] + 500, CENTRES[:250]]
    found = recalls(KMeans.from_centers(CENTRES, metric=metric), np.vstack([*odd, X]), 3)
    assert found[:1000].reshape(4, 250).mean(axis=1).min() >= 0.9


def test_rows_in_the_dense_middle_get_the_recall_too():
    X = rows()
    X[:250] *= 0.2
    # So few rows measure a recall to about 0.015.
    assert recalls(KMeans.from_centers(CENTRES), X, 3, 0.95)[:250].mean() >= 0.935


def test_under_cosine_a_row_of_zeros_is_at_distance_one():
    X, model = rows(), KMeans.from_centers(CENTRES, metric="cosine")
    X[::500] = 0
    assert_allclose(model.nearest_centers(X, 2, recall=0.9)[0][::500], 1, rtol=1e-15)


def test_rows_and_centres_may_lie_in_far_clumps():
    shifts = 1e7 * (np.arange(SIZE) % 50 == 0)[:, None]
    assert recalls(KMeans.from_centers(CENTRES + shifts), rows() + shifts, 2).mean() >= 0.9


def test_tied_centres_come_in_the_order_of_their_labels():
    model = KMeans.from_centers(np.tile(CENTRES[: SIZE // 2], (2, 1)))
    distances, labels = model.nearest_centers(rows(), 4, recall=0.9)
    tied = np.diff(distances) == 0
    assert tied.mean() > 0.5 and (np.diff(labels)[tied] > 0).all()


def test_threads_change_no_bit():
    one, four = (
        KMeans.from_centers(CENTRES).set_params(n_jobs=n).nearest_centers(rows(), 2, recall=0.9)
        for n in (1, 4)
    )
    assert_array_equal(one, four)


@pytest.mark.parametrize(
    ("X", "k", "n"),
    [
        (rows(500), SIZE, 2),
        (rows(), 500, 2),
        (rows(4000), 4000, 63),
        (sparse.csr_array(rows().clip(30) - 30), SIZE, 2),
    ],
    ids=["few rows", "few centres", "many wanted", "sparse"],
)
def test_the_search_is_exact_where_an_index_cannot_gain(X, k, n):
    model = KMeans.from_centers(CENTRES[:k])
    assert_array_equal(model.nearest_centers(X, n, recall=0.1), model.nearest_centers(X, n))


@pytest.mark.parametrize("dtype", [np.float16, np.int8])
def test_numpy_makes_no_copy_of_a_mapped_file(dtype, tmp_path):
    np.save(tmp_path / "rows.npy", rows(20_000).clip(-127, 127).astype(dtype))
    X, model = np.load(tmp_path / "rows.npy", mmap_mode="r"), KMeans.from_centers(CENTRES)
    tracemalloc.start()
    model.nearest_centers(X, recall=0.9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@metrics
@pytest.mark.parametrize("recall", [0.9, 1])
def test_nan_is_traced_to_the_rows_or_the_centres(metric, recall):
    model, X = KMeans.from_centers(CENTRES, metric=metric), rows()
    X[4321, 5] = np.nan
    with pytest.raises(ValueError, match="row 4321, column 5"):
        model.nearest_centers(X, recall=recall)
    model.cluster_centers_[7, 0] = np.nan
    with pytest.raises(ValueError, match="the centres contain NaN"):
        model.nearest_centers(rows(), recall=recall)


@pytest.mark.parametrize("recall", [0.9, 1])
def test_distances_too_large_for_float32_are_refused(recall):
    model, X = KMeans.from_centers(1e37 * CENTRES), (1e36 * rows()).astype(np.float32)
    with pytest.raises(ValueError, match="the distances would overflow"):
        model.nearest_centers(X, recall=recall)

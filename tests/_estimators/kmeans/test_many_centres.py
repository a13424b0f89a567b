import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning

from nube import HierarchicalKMeans, KMeans, MiniBatchKMeans, _kernels
from nube._base.runtime import Run


def uneven(rows=12_000, columns=48):
    """Rows whose spread runs over two orders of magnitude, as dark and bright patches do."""
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(rows, 7)) @ rng.normal(size=(7, columns))
    noisy = shapes + rng.normal(size=(rows, columns))
    return (noisy * 10 ** rng.uniform(-2, 0, (rows, 1))).astype(np.float32)


def hashed(rows=300, columns=2**20):
    rng = np.random.default_rng(0)
    words = rng.choice(columns, 150, replace=False)
    indices = words[(np.arange(rows)[:, None] % 5 * 30 + rng.integers(45, size=(rows, 6))) % 150]
    X = sparse.csr_array((rng.random(6 * rows), indices.ravel(), 6 * np.arange(rows + 1)))
    X.resize(rows, columns)
    X.sum_duplicates()
    return X, np.sort(words)


def stages(X, clusters):
    """Return the stages that a default fit reports."""
    seen, run = set(), Run(1)
    run.progress = lambda stage, *_: seen.add(stage)
    options = _kernels.KMeansOptions(clusters, "k-means++", 1, 300, 1e-4, seed=0, refine=True)
    _kernels.kmeans_fit(X, None, options, run)
    return seen


@pytest.mark.parametrize(("columns", "clusters"), [(6, 300), (40, 17), (100, 400), (390, 150)])
def test_integer_screens_leave_the_labels_exact(columns, clusters):
    X = uneven(3000, columns)
    X[::50] = X[1::50]
    X[7] *= 1e4
    plain, quick = (
        KMeans(clusters, init=X[:clusters], max_iter=6, tol=0, algorithm=name).fit(X)
        for name in ("lloyd", "auto")
    )
    assert_array_equal(plain.cluster_centers_, quick.cluster_centers_)
    expected = cdist(X, quick.cluster_centers_, "sqeuclidean").argmin(1)
    assert_array_equal(quick.labels_, expected)
    for rows in (1, 5, 40, 3000):
        assert_array_equal(quick.predict(X[:rows]), expected[:rows])


def test_mini_batches_beat_lloyd_on_uneven_data_with_no_empty_cluster():
    X = uneven()
    fit, serial = (MiniBatchKMeans(200, random_state=0, n_jobs=n).fit(X) for n in (3, 1))
    assert_array_equal(fit.cluster_centers_, serial.cluster_centers_)
    assert_array_equal(fit.labels_, cdist(X, fit.cluster_centers_, "sqeuclidean").argmin(1))
    assert len(set(fit.labels_)) == 200
    assert fit.inertia_ < cluster.KMeans(200, random_state=0, max_iter=25).fit(X).inertia_


def test_a_ratio_that_is_spelled_out_moves_small_clusters():
    X = uneven(4000)
    auto, none, some = (
        MiniBatchKMeans(100, reassignment_ratio=ratio, random_state=0).fit(X)
        for ratio in ("auto", 0, 0.01)
    )
    assert_array_equal(auto.cluster_centers_, none.cluster_centers_)
    assert some.inertia_ > 1.01 * auto.inertia_


def test_annealing_refines_alike_on_every_algorithm_and_thread_count():
    X = uneven(4000)
    first, second = (
        KMeans(120, algorithm=name, n_jobs=threads, random_state=0).fit(X)
        for name, threads in [("auto", 3), ("lloyd", 1)]
    )
    assert_array_equal(first.cluster_centers_, second.cluster_centers_)
    assert first.inertia_ < 0.995 * KMeans(120, refine=False, random_state=0).fit(X).inertia_


def test_nothing_is_refined_where_every_distinct_row_has_a_centre():
    X = np.tile(np.random.default_rng(0).normal(size=(30, 16)), (40, 1))
    assert stages(X, 500) <= {"seeding", "k-means"}
    with pytest.warns(ConvergenceWarning):
        assert KMeans(500, random_state=0).fit(X).inertia_ < 1e-20


def test_one_cluster_fewer_than_rows_joins_the_closest_pair():
    X = np.random.default_rng(0).normal(size=(12, 2))
    closest = np.sort(cdist(X, X, "sqeuclidean"), axis=1)[:, 1].min()
    assert KMeans(11, random_state=0).fit(X).inertia_ == pytest.approx(closest / 2)


@pytest.mark.parametrize("batches", [1, 3])
def test_every_batch_counts_once(batches):
    X, model = uneven(900, 3).astype(np.float64), MiniBatchKMeans(1, random_state=0)
    for batch in [*np.split(X[:600], batches), X[600:] + 5]:
        model.partial_fit(batch)
    assert_allclose(model.cluster_centers_[0], X.mean(0) + 5 / 3)


@pytest.mark.parametrize("model", [KMeans, MiniBatchKMeans])
def test_empty_columns_change_nothing(model):
    X, used = hashed()
    start = X[:5].toarray()
    start[4, np.setdiff1d(np.arange(9), used)[0]] = 0.25
    kept = np.union1d(used, np.flatnonzero(start.any(0)))
    wide = model(5, init=start, tol=0, random_state=0).fit(X)
    packed = model(5, init=start[:, kept], tol=0, random_state=0).fit(X[:, kept].toarray())
    assert_array_equal(wide.labels_, packed.labels_)
    assert_allclose(wide.cluster_centers_[:, kept], packed.cluster_centers_, atol=1e-14)
    assert np.count_nonzero(wide.cluster_centers_) == np.count_nonzero(
        wide.cluster_centers_[:, kept]
    )
    few = X[:7]
    assert_allclose(wide.transform(few), cdist(few[:, kept].toarray(), packed.cluster_centers_))
    assert_array_equal(wide.predict(few), wide.labels_[:7])


def test_a_bad_value_among_empty_columns_is_named_by_its_own_column():
    X = hashed()[0]
    fit = KMeans(3, random_state=0).fit(X)
    X.data[X.indptr[4]] = np.nan
    for call in (KMeans(3).fit, MiniBatchKMeans(3).fit, HierarchicalKMeans(3).fit, fit.predict):
        with pytest.raises(ValueError, match=f"row 4, column {X.indices[X.indptr[4]]}\\b"):
            call(X)


def test_one_row_is_labelled_from_the_centres_as_they_stand():
    X = uneven(3000, 64)
    model = KMeans(2, random_state=0).fit(X)
    model.cluster_centers_ = X[1:].copy()
    tracemalloc.start()
    first = model.predict(X[:1])[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert first == cdist(X[:1], X[1:]).argmin()
    assert peak < X.nbytes / 10
    model.cluster_centers_[2000] = X[0]
    assert model.predict(X[:1])[0] == 2000
    model.cluster_centers_[5, 3] = np.nan
    with pytest.raises(ValueError, match="centres contain NaN"):
        model.predict(X[:1])


@pytest.mark.parametrize("far", [1e20, 1e100, 1e150, 1e162, 1e200])
def test_a_far_first_row_never_changes_the_labels_of_a_few_others(far):
    X = np.random.default_rng(0).normal(size=(500, 4))
    model, rows = KMeans(5, random_state=0).fit(X), np.r_[np.full((1, 4), far), X[:7]]
    if far > 1e155:
        with pytest.raises(ValueError, match="too large"):
            model.predict(rows)
    else:
        assert_array_equal(model.predict(rows)[1:], model.labels_[:7])


@pytest.mark.parametrize("estimator", [KMeans, MiniBatchKMeans])
@pytest.mark.parametrize(("size", "weight"), [(1e20, 1e-300), (1e140, 1e-200), (1, 1e-310)])
def test_tiny_weights_give_as_good_a_fit(estimator, size, weight):
    X = np.random.default_rng(0).normal(size=(2000, 40))
    plain = estimator(40, random_state=0).fit(X)
    light = estimator(40, random_state=0).fit(X * size, sample_weight=np.full(2000, weight))
    error = cdist(X, light.cluster_centers_ / size, "sqeuclidean").min(axis=1).sum()
    assert_allclose(error, plain.inertia_, rtol=0.01)


@pytest.mark.parametrize(("columns", "clusters"), [(300, 200), (24, 60), (700, 12)])
def test_every_algorithm_refines_to_the_same_bits(columns, clusters):
    X = np.random.default_rng(0).normal(size=(2500, columns))
    auto, lloyd = (KMeans(clusters, algorithm=a, random_state=0).fit(X) for a in ("auto", "lloyd"))
    assert_array_equal(auto.cluster_centers_, lloyd.cluster_centers_)

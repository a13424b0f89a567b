import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from benches import baselines
from nube import HierarchicalKMeans, KMeans, MiniBatchKMeans

BOTH = pytest.mark.parametrize("model", [KMeans, MiniBatchKMeans])


def blobs(rows, columns, clusters, seed=0, spread=3.0):
    rng = np.random.default_rng(seed)
    truth = np.arange(rows) % clusters
    rank = min(columns, 8)
    centres = rng.normal(0, spread, (clusters, rank))
    mixing = np.linalg.qr(rng.normal(size=(columns, rank)))[0].T
    X = (centres[truth] + rng.normal(size=(rows, rank))) @ mixing
    return X + rng.normal(0, 0.05, X.shape), truth


def assert_consistent(model, X, weights=1):
    squares = cdist(X, model.cluster_centers_, "sqeuclidean")
    assert_array_equal(model.labels_, squares.argmin(1))
    assert_array_equal(model.predict(X), model.labels_)
    assert model.inertia_ == pytest.approx((weights * squares.min(1)).sum(), rel=1e-10)


def shared_failures(_):
    reason = "as in scikit-learn: repeated rows and weights lead to different random draws"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@parametrize_with_checks(
    [KMeans(), MiniBatchKMeans(), HierarchicalKMeans()], expected_failed_checks=shared_failures
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("columns", "tol"), [(2, 0), (7, 1e-4), (40, 1e-2)])
def test_matches_scikit_learn_from_the_same_start(columns, tol):
    X = blobs(2000, columns, 9)[0]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X)) if tol == 0 else None
    ours = KMeans(12, init=X[:12], tol=tol).fit(X, sample_weight=weights)
    theirs = cluster.KMeans(12, init=X[:12], n_init=1, tol=tol).fit(X, sample_weight=weights)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert_allclose(ours.transform(X), cdist(X, ours.cluster_centers_), rtol=1e-12)
    assert ours.n_iter_ == theirs.n_iter_
    assert ours.score(X, sample_weight=weights) == pytest.approx(-theirs.inertia_, rel=1e-12)


@pytest.mark.parametrize(
    ("rows", "columns", "clusters"),
    [(900, 1, 5), (3000, 3, 70), (1500, 16, 9), (2500, 33, 45), (4200, 200, 80), (300, 700, 3)],
)
def test_every_route_gives_plain_lloyd(rows, columns, clusters):
    X = blobs(rows, columns, 12, seed=columns)[0]
    centres, labels = baselines.lloyd(X, X[:clusters], 8)
    layouts = [X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], sparse.csr_array(X)]
    for algorithm, data in [("lloyd", X), *itertools.product(["auto"], layouts)]:
        fit = KMeans(clusters, init=X[:clusters], max_iter=8, tol=0, algorithm=algorithm).fit(data)
        assert_array_equal(fit.labels_, labels)
        assert_allclose(fit.cluster_centers_, centres, atol=1e-11)


def test_grouped_bounds_give_plain_lloyd():
    # Too many rows times centres for one bound a centre.
    X = blobs(40_000, 20, 30)[0].astype(np.float32)
    plain, quick = (
        KMeans(300, init=X[:300], max_iter=12, tol=0, algorithm=name).fit(X)
        for name in ("lloyd", "elkan")
    )
    assert_array_equal(plain.labels_, quick.labels_)
    assert_array_equal(plain.cluster_centers_, quick.cluster_centers_)


@pytest.mark.parametrize("seed", range(12))
def test_routes_agree_on_ties_outliers_weights_and_empty_clusters(seed):
    rng = np.random.default_rng(seed)
    columns, clusters = rng.choice([2, 5, 24]), rng.integers(2, 40)
    X = rng.integers(0, 4, (600, columns)) * rng.choice([1.0, 0.1]) + rng.choice([0, 1e9])
    X[:, 0] += rng.integers(0, 30, 600)
    X[rng.integers(600)] *= rng.choice([1, 1e6, 1e25])
    weights = rng.choice([0, 1, 1, 3.5, 1e8], 600)
    start = X[:clusters] + rng.choice([0, 0, 1e3], (clusters, 1))
    plain, quick = (
        KMeans(clusters, init=start, tol=0, algorithm=name).fit(X, sample_weight=weights)
        for name in ("lloyd", "auto")
    )
    assert_array_equal(plain.labels_, quick.labels_)
    assert_array_equal(plain.cluster_centers_, quick.cluster_centers_)
    squares = cdist(X, quick.cluster_centers_, "sqeuclidean")
    assert_allclose(squares[np.arange(600), quick.labels_], squares.min(1), rtol=1e-14)
    for label, centre in enumerate(quick.cluster_centers_):
        own = quick.labels_ == label
        assert_allclose(centre, np.average(X[own], 0, weights[own]), rtol=1e-10, atol=1e-9)


@pytest.mark.parametrize(
    ("dtype", "offset", "unit"),
    [(np.float64, 1e9, 1), (np.float32, 5e4, 1), (np.float32, 0, 1e20), (np.float64, 0, 1e-150)],
)
@pytest.mark.parametrize("columns", [2, 30])
def test_origin_and_unit_do_not_matter(dtype, offset, unit, columns):
    clean, truth = blobs(1200, columns, 4, spread=30)
    X = (clean * unit + offset).astype(dtype)
    fit = KMeans(4, random_state=0).fit(X)
    assert fit.cluster_centers_.dtype == fit.transform(X).dtype == dtype
    assert adjusted_rand_score(truth, fit.labels_) == 1
    assert_consistent(fit, X)
    assert_allclose(fit.transform(X), cdist(X, fit.cluster_centers_), rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("fill_value", [1e12, 1e24, 9.97e36])
def test_fill_values_take_one_centre_and_disturb_no_other(dtype, refine, fill_value):
    X = blobs(900, 10, 6, spread=30)[0].astype(dtype)
    clean = KMeans(6, random_state=0).fit(X).inertia_
    X = np.vstack([np.full((2, 10), fill_value, dtype), X])
    assert KMeans(7, refine=refine, random_state=0).fit(X).inertia_ == pytest.approx(clean)


def test_millions_of_columns():
    X = np.zeros((4, 4_300_000), np.float32)
    X[2:] = 1
    assert_array_equal(KMeans(2, init=X[1:3], max_iter=1).fit_predict(X), [0, 0, 1, 1])


def test_the_lowest_label_wins_a_tie():
    for columns in (1, 20):
        centres = np.array([[3.0], [-1], [1], [1]]) * np.ones(columns)
        model = KMeans(2, random_state=0).fit(centres)
        model.cluster_centers_ = centres
        assert_array_equal(model.predict(np.array([[2.0], [0], [1]]) * np.ones(columns)), [0, 1, 2])


@pytest.mark.parametrize("init", ["k-means++", "random", "kumar-kannan"])
def test_refining_is_never_worse_and_threads_change_nothing(init):
    X = blobs(12_000, 6, 25, spread=5)[0]
    for seed in range(2):
        options = {"init": init, "n_init": 1, "random_state": seed}
        refined, serial = (KMeans(25, n_jobs=n, **options).fit(X) for n in (5, 1))
        assert refined.inertia_ <= KMeans(25, refine=False, **options).fit(X).inertia_
        assert_array_equal(refined.cluster_centers_, serial.cluster_centers_)


def test_refining_finds_every_cluster_of_a_grid():
    means = 8.0 * np.array(list(itertools.product(range(7), repeat=2)))
    X = np.repeat(means, 60, axis=0) + np.random.default_rng(0).normal(size=(49 * 60, 2))
    best = KMeans(49, init=means).fit(X).inertia_
    assert KMeans(49, init=X[:49]).fit(X).inertia_ > 1.1 * best
    assert KMeans(49, init=X[:49], refine=True).fit(X).inertia_ <= 1.001 * best
    assert all(KMeans(49, random_state=seed).fit(X).inertia_ <= 1.001 * best for seed in range(5))


@pytest.mark.parametrize("clusters", [3, 4])
def test_refining_matches_many_restarts_on_the_penguins(clusters):
    X = pd.read_csv(Path(__file__).parents[3] / "examples" / "penguins.csv").iloc[:, 2:6].dropna()
    X = (X - X.mean()) / X.std()
    best = cluster.KMeans(clusters, n_init=50, random_state=0).fit(X).inertia_
    assert all(KMeans(clusters, random_state=s).fit(X).inertia_ < 1.001 * best for s in range(10))


def test_a_few_far_rows_get_a_centre_although_seeding_samples():
    X = np.random.default_rng(0).normal(size=(60_000, 3))
    X[[5, 40_000]] += 1e4
    labels = KMeans(3, refine=False, random_state=0).fit_predict(X)
    assert_array_equal(np.flatnonzero(labels == labels[5]), [5, 40_000])


def least_error_on_a_line(values, weights, clusters):
    order = np.argsort(values)
    values, weights, n = values[order], weights[order], len(values)
    cost = np.full((n + 1, n + 1), np.inf)
    for i, j in itertools.combinations(range(n + 1), 2):
        cost[i, j] = weights[i:j] @ (values[i:j] - np.average(values[i:j], 0, weights[i:j])) ** 2
    best = cost[0]
    for _ in range(clusters - 1):
        best = (best[:, None] + cost).min(0)
    return best[n]


@pytest.mark.parametrize("seed", range(6))
def test_one_column_is_solved_exactly(seed):
    rng = np.random.default_rng(seed)
    # Evenly spaced values make many clusterings tie.
    values = np.arange(36.0) if seed < 2 else rng.standard_t(2, 36).round(1)
    weights = rng.uniform(0.1, 3, 36) if seed % 2 else np.ones(36)
    for clusters in (1, 2, 7, 13, 16):
        fit = KMeans(clusters).fit(values[:, None], sample_weight=weights)
        assert fit.inertia_ == pytest.approx(least_error_on_a_line(values, weights, clusters))


def test_spectral_seeding_finds_clusters_that_noise_hides():
    rng = np.random.default_rng(0)
    truth = np.arange(1500) % 10
    X = 7 * np.eye(10, 600)[truth] + rng.normal(size=(1500, 600))
    spectral, plain = (
        KMeans(10, init=init, refine=False, random_state=0).fit(X)
        for init in ("kumar-kannan", "k-means++")
    )
    assert adjusted_rand_score(truth, spectral.labels_) > 0.99
    assert spectral.inertia_ < plain.inertia_


def test_a_callable_start_is_called_for_each_restart():
    X, calls = blobs(200, 2, 3)[0], []

    def first_rows(data, clusters, random_state):
        calls.append(random_state.randint(100))
        return data[:clusters]

    fit = KMeans(3, init=first_rows, n_init=4).fit(X)
    assert len(calls) == 4
    assert_array_equal(fit.labels_, KMeans(3, init=X[:3]).fit(X).labels_)


@pytest.mark.parametrize("max_samples", [300, 0.1])
def test_max_samples_labels_every_row(max_samples):
    X, truth = blobs(5000, 20, 5, spread=10)
    fit = KMeans(5, max_samples=max_samples, random_state=0).fit(X)
    assert_consistent(fit, X)
    assert adjusted_rand_score(truth, fit.labels_) == 1


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_cosine_is_a_fixed_point_of_spherical_lloyd(layout):
    rng = np.random.default_rng(0)
    X = blobs(500, 25, 6)[0] * 10.0 ** rng.uniform(-30, 30, (500, 1))
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    X[3] = unit[3] = 0
    fit = KMeans(6, metric="cosine", tol=0, random_state=0).fit(layout(X))
    distances = 1 - unit @ fit.cluster_centers_.T
    assert_allclose(fit.transform(layout(X)), distances, atol=1e-12)
    assert_allclose(distances[np.arange(500), fit.labels_], distances.min(1), atol=1e-12)
    assert_array_equal(fit.predict(layout(X)), fit.labels_)
    assert fit.inertia_ == pytest.approx(distances.min(1).sum())
    sums = np.array([unit[fit.labels_ == label].sum(0) for label in range(6)])
    assert_allclose(fit.cluster_centers_, sums / np.linalg.norm(sums, axis=1)[:, None], atol=1e-12)


def test_sparse_rows_are_never_made_dense():
    rows, columns = 20_000, 500_000  # 80 GB if dense.
    truth = np.arange(rows) % 2
    noise = np.random.default_rng(0).integers(2, columns, rows)
    indices = np.column_stack([truth, noise]).ravel()
    X = sparse.csr_array((np.tile([3.0, 1], rows), indices, 2 * np.arange(rows + 1)))
    assert X.indices.dtype == np.int64
    assert adjusted_rand_score(truth, KMeans(2, refine=False, random_state=0).fit_predict(X)) == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("columns", [1, 2, 20])
def test_fewer_distinct_rows_than_clusters(dtype, columns):
    X = np.tile(np.random.default_rng(0).normal(size=(4, columns)), (50, 1)).astype(dtype)
    with pytest.warns(ConvergenceWarning, match="Only 4 of"):
        fit = KMeans(9, tol=0, random_state=0).fit(X)
    assert_allclose(fit.cluster_centers_[fit.labels_], X, rtol=1e-13)
    assert fit.n_iter_ < 10


@BOTH
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_rows_of_weight_zero_have_no_say(model, init):
    X = np.array([[0.0, 0], [2, 0], [20, 1], [22, 1], [-4e3, 0], [9e3, 5], [1e30, 0]])
    fit = model(2, init=init, random_state=0).fit(X, sample_weight=[3, 1, 1, 1, 0, 0, 0])
    assert_allclose(np.sort(fit.cluster_centers_[:, 0]), [0.5, 21], atol=0.5 * (model != KMeans))


def test_float32_inertia_is_summed_in_float64():
    X = np.append([8192, -8192], np.tile([0.25, -0.25], 80_000)).astype(np.float32)[:, None]
    assert KMeans(1).fit(X).inertia_ == 2 * 8192**2 + 10_000


@BOTH
def test_an_early_stop_is_consistent_and_touches_no_argument(model, tmp_path):
    np.save(tmp_path / "rows.npy", blobs(400, 3, 5)[0])
    X = np.load(tmp_path / "rows.npy", mmap_mode="r")
    weights, start = np.linspace(1, 2, 400), np.array(X[:5])
    weights.flags.writeable = start.flags.writeable = False
    fit = model(5, init=start, max_iter=1, random_state=0).fit(X, sample_weight=weights)
    fit.cluster_centers_.flags.writeable = False
    assert_consistent(fit, X, weights)
    assert_array_equal(fit.predict(X.astype(np.float32)), fit.labels_)


@BOTH
@pytest.mark.parametrize("shape", [(30, 3), (20_000, 3), (9000, 40)])
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_nan_is_named_and_the_earlier_fit_survives(model, shape, init):
    X = np.random.default_rng(0).normal(size=shape)
    fit = model(2, init=init, n_init=1, random_state=0).fit(X[:20, :2])
    before = fit.cluster_centers_
    X[17, 2] = np.nan
    with pytest.raises(ValueError, match=r"NaN at row 17, column 2 \('c2'\)"):
        fit.fit(pd.DataFrame(X).add_prefix("c"))
    assert fit.cluster_centers_ is before
    assert fit.n_features_in_ == 2


@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ({}, np.zeros(10), "every sample_weight is zero"),
        ({}, np.arange(-1, 9), "sample_weight is -1 at row 0"),
        ({}, np.ones(3), "sample_weight has shape"),
        ({"n_clusters": 11}, None, "n_samples=10 should be >= n_clusters=11"),
        ({"n_clusters": 0}, None, "n_clusters"),
        ({"init": np.zeros((2, 5))}, None, "init has shape"),
        ({"init": np.full((2, 2), np.nan)}, None, "init contains NaN"),
        ({"init": "best"}, None, "init must be one of"),
        ({"max_samples": 1}, None, "max_samples"),
        ({"tol": -1}, None, "tol"),
        ({"n_jobs": 0}, None, "n_jobs"),
    ],
)
def test_bad_arguments_are_named(options, weights, message):
    with pytest.raises(ValueError, match=message):
        KMeans(**{"n_clusters": 2} | options).fit(blobs(10, 2, 2)[0], sample_weight=weights)


def test_an_inertia_that_overflows_is_refused():
    with pytest.raises(ValueError, match="inertia would overflow"):
        KMeans(2).fit(blobs(50, 2, 2)[0] * 1e200)


def test_a_missing_marker_among_objects_is_nan():
    with pytest.raises(ValueError, match="NaN at row 2, column 1"):
        KMeans(2).fit(np.array([[1, 2], [3, 4], [5, pd.NA]], dtype=object))


def test_only_verbose_prints(capfd):
    X = blobs(300, 2, 3)[0]
    KMeans(3).fit(X)
    assert capfd.readouterr() == ("", "")
    KMeans(3, verbose=1).fit(X)
    assert "[###" in capfd.readouterr().err

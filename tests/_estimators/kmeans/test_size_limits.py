import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

from nube import KMeans


def uneven(rows=300, columns=5, seed=0):
    random = np.random.default_rng(seed)
    groups = random.choice(4, rows, p=[0.6, 0.25, 0.1, 0.05])
    return 4 * random.normal(size=(4, columns))[groups] + random.normal(size=(rows, columns))


def least_cost(costs, least, most):
    rows, k = costs.shape
    sizes = sparse.kron(np.ones((1, rows)), sparse.eye(k))
    found = linprog(
        costs.ravel(),
        A_ub=sparse.vstack([sizes, -sizes]),
        b_ub=[most or rows] * k + [-(least or 0)] * k,
        A_eq=sparse.kron(sparse.eye(rows), np.ones((1, k))),
        b_eq=np.ones(rows),
    )
    return found.fun


def check(model, X, weights=1.0):
    metric = "cosine" if model.metric == "cosine" else "sqeuclidean"
    costs = np.nan_to_num(cdist(X, model.cluster_centers_, metric), nan=1)
    costs *= np.reshape(weights, (-1, 1))
    sizes = np.bincount(model.labels_, minlength=model.n_clusters)
    assert (model.size_min or 0) <= sizes.min()
    assert sizes.max() <= (model.size_max or len(X))
    paid = costs[np.arange(len(X)), model.labels_].sum()
    assert_allclose(model.inertia_, paid, rtol=1e-6)
    assert_allclose(paid, least_cost(costs, model.size_min, model.size_max), rtol=1e-7)


@pytest.mark.parametrize("limits", [(50, 50), (45, 55), (None, 52), (40, None), (0, 70)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_iter": 1},
        {"refine": False, "n_init": 2},
        {"max_samples": 40},
        {"metric": "cosine"},
    ],
    ids=str,
)
def test_the_labels_cost_what_a_linear_program_finds(limits, options):
    X = uneven()
    model = KMeans(6, size_min=limits[0], size_max=limits[1], random_state=0, **options)
    check(model.fit(X), X)


@pytest.mark.parametrize("form", [np.float32, np.float16, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_limits_count_rows_and_costs_count_weights(form, metric):
    X = uneven(columns=40).clip(0).astype(np.float16).astype(float)
    X[::50] = 0
    weights = np.arange(300) % 4
    model = KMeans(20, size_min=14, size_max=16, metric=metric, random_state=0)
    check(model.fit(form(X), sample_weight=weights), X, weights)


@pytest.mark.parametrize("k", [1, 2, 60, 120])
def test_any_number_of_equal_clusters(k):
    X = uneven(120)
    check(KMeans(k, size_min=120 // k, size_max=120 // k, random_state=0).fit(X), X)


@pytest.mark.parametrize("distinct", [1, 3])
def test_copies_of_a_row_are_shared_out(distinct):
    X = np.tile(uneven(distinct), (600 // distinct, 1))
    check(KMeans(40, size_min=15, random_state=0).fit(X), X)


def test_a_far_group_that_is_too_small_is_topped_up():
    X = uneven()
    X[:20] += 1e3
    check(KMeans(10, size_min=29, size_max=31, random_state=0).fit(X), X)


def test_a_large_table_gives_the_same_bits_on_any_threads_and_is_at_rest():
    X = uneven(12_000, 3)
    one, many = (
        KMeans(7, size_max=1750, tol=0, random_state=0, n_jobs=jobs).fit(X) for jobs in (1, 5)
    )
    assert_array_equal(one.labels_, many.labels_)
    assert_array_equal(one.cluster_centers_, many.cluster_centers_)
    assert np.bincount(one.labels_).max() == 1750
    assert_allclose(one.cluster_centers_, [X[one.labels_ == at].mean(axis=0) for at in range(7)])


@pytest.mark.parametrize(("unit", "origin"), [(2.0**-400, 0), (2.0**400, 0), (1, 1e7)])
def test_origin_and_unit_change_no_label(unit, origin):
    X, model = uneven(), KMeans(6, size_min=48, size_max=52, random_state=0)
    assert_array_equal(model.fit_predict(X), model.fit_predict(X * unit + origin))


def test_limits_that_do_not_bind_change_nothing():
    X = uneven()
    loose = KMeans(4, size_min=1, size_max=299, random_state=0).fit(X)
    assert_array_equal(loose.labels_, KMeans(4, random_state=0).fit_predict(X))


def test_predict_stays_nearest_centre():
    X = uneven()
    model = KMeans(6, size_max=50, random_state=0).fit(X)
    assert_array_equal(model.predict(X), cdist(X, model.cluster_centers_).argmin(axis=1))
    assert (model.predict(X) != model.labels_).any()


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"size_min": 51}, "n_clusters=6 times size_min=51 is 306 rows, but X has only 300"),
        ({"size_max": 49}, "room for 294 rows, but X has 300; size_max must be at least 50"),
        ({"size_min": 50, "size_max": 40}, "size_min=50 is more than size_max=40"),
        ({"size_min": -1}, "size_min must be an integer"),
        ({"size_max": 0.5}, "size_max must be an integer"),
    ],
)
def test_impossible_limits_are_explained_and_change_nothing(limits, message):
    X = uneven()
    model = KMeans(6, random_state=0).fit(X)
    before = model.labels_
    with pytest.raises(ValueError, match=message):
        model.set_params(**limits).fit(X)
    assert model.labels_ is before


@pytest.mark.parametrize("options", [{}, {"init": np.eye(5)}, {"max_samples": 10}])
def test_a_missing_value_is_named(options):
    X = uneven()
    X[123, 2] = np.nan
    with pytest.raises(ValueError, match="row 123"):
        KMeans(5, size_max=61, random_state=0, **options).fit(X)

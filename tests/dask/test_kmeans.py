import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import nube
from nube.dask import KMeans

UNEVEN = ((500, 0, 1, 299, 400), (2, 3))


@pytest.mark.parametrize("tol", [0, 1e-4, 1e-2])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_equals_one_machine_from_the_same_start(table, dtype, metric, tol):
    X, arguments = table.astype(dtype), {"init": table[:8], "metric": metric, "tol": tol}
    ours = KMeans(8, **arguments).fit(da.from_array(X, UNEVEN))
    local = nube.KMeans(8, **arguments).fit(X)
    assert ours.cluster_centers_.dtype == dtype
    assert_allclose(ours.cluster_centers_, local.cluster_centers_, atol=100 * np.finfo(dtype).eps)
    assert_array_equal(ours.labels_.compute(), local.labels_)
    assert ours.inertia_ == pytest.approx(local.inertia_)
    assert ours.n_iter_ == local.n_iter_


def test_weights_act_as_in_scikit_learn(table):
    weights = np.random.default_rng(1).uniform(size=len(table))
    weights[:500] = 0
    X = da.from_array(table, UNEVEN)
    theirs = sklearn.cluster.KMeans(6, init=table[-6:]).fit(table, sample_weight=weights)
    for given in (weights, da.from_array(weights, 170)):
        ours = KMeans(6, init=table[-6:]).fit(X, sample_weight=given)
        assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.score(X, sample_weight=weights) == pytest.approx(-theirs.inertia_)
    assert ours.score(table) == pytest.approx(theirs.score(table))


def test_a_data_frame_with_a_column_of_weights(table):
    frame = pd.DataFrame(table, columns=list("abcde")).assign(times=np.arange(len(table)) % 3)
    spread = dd.from_pandas(frame, npartitions=3)
    repeated = nube.KMeans(4, init=table[:4]).fit(table.repeat(frame["times"], axis=0))
    for weights in (spread["times"], spread["times"].repartition(npartitions=2), frame["times"]):
        model = KMeans(4, init=table[:4]).fit(spread[list("abcde")], sample_weight=weights)
        assert_allclose(model.cluster_centers_, repeated.cluster_centers_)
    assert model.feature_names_in_.tolist() == list("abcde")


def test_sparse_blocks_equal_dense_ones(table):
    X = da.from_array(np.maximum(table, 0), (400, 5))
    dense, thin = (KMeans(5, random_state=0).fit(x) for x in (X, X.map_blocks(sparse.csr_array)))
    assert_allclose(thin.cluster_centers_, dense.cluster_centers_, atol=1e-12)
    assert_array_equal(thin.labels_.compute(), dense.labels_.compute())


@pytest.mark.parametrize(("origin", "unit"), [(1e9, 1), (0, 1e20), (0, 1e-9)])
def test_origin_and_unit_do_not_matter(table, origin, unit):
    clean, moved = (
        KMeans(6, random_state=0).fit(da.from_array(X, (400, 5)))
        for X in (table, table * unit + origin)
    )
    assert_allclose((moved.cluster_centers_ - origin) / unit, clean.cluster_centers_, atol=1e-6)


@pytest.mark.parametrize(("unit", "message"), [(1e200, "overflow"), (1e-170, "underflow")])
def test_a_unit_whose_squares_cannot_be_held_is_refused(table, unit, message):
    with pytest.raises(ValueError, match=message):
        KMeans(6).fit(da.from_array(table * unit))


@pytest.mark.parametrize("seed", range(3))
def test_seeding_finds_small_far_clusters_in_sorted_rows(seed):
    truth = np.repeat(np.arange(12), [20_000, 5_000] + [3] * 10)
    random = np.random.default_rng(seed)
    X = random.normal(scale=300, size=(12, 4))[truth] + random.normal(size=(len(truth), 4))
    model = KMeans(12, random_state=seed).fit(da.from_array(X, (5000, 4)))
    assert sklearn.metrics.adjusted_rand_score(truth, model.labels_.compute()) == 1


@pytest.mark.parametrize("init", ["k-means||", "random"])
def test_rows_without_weight_are_never_drawn(table, init):
    X, weights = np.vstack([table, table + 1e6]), np.repeat([1, 0], len(table))
    model = KMeans(5, init=init, max_iter=1, random_state=0)
    model.fit(da.from_array(X, (700, 5)), sample_weight=weights)
    assert model.cluster_centers_.max() < table.max()


def test_empty_clusters_take_the_farthest_rows(table):
    start = np.vstack([table[:3], table[:2] + 1000])
    ours = KMeans(5, init=start).fit(da.from_array(table, UNEVEN))
    assert_allclose(ours.cluster_centers_, nube.KMeans(5, init=start).fit(table).cluster_centers_)


@pytest.mark.parametrize("init", ["k-means||", "random"])
def test_too_few_distinct_rows_warn_and_stop(table, init):
    X = da.from_array(np.tile(table[:3], (70, 1)), (50, 5))
    with pytest.warns(ConvergenceWarning, match="Only 3 of the n_clusters=5"):
        model = KMeans(5, init=init, random_state=0).fit(X)
    assert model.inertia_ == pytest.approx(0, abs=1e-20)
    assert model.n_iter_ < 10


def test_a_pickle_holds_the_model_and_not_the_rows(table):
    model = KMeans(3, random_state=0).fit(da.from_array(table, (400, 5)))
    pickled = pickle.dumps(model)
    assert len(pickled) < table.nbytes / 10
    assert_array_equal(pickle.loads(pickled).predict(table), model.labels_.compute())
    assert clone(model).get_params() == model.get_params()


@pytest.mark.parametrize(
    ("arguments", "weights", "message"),
    [
        ({"n_clusters": 1201}, None, "1200 rows with weight, fewer than n_clusters=1201"),
        ({"init": "k-means++"}, None, "init must be one of"),
        ({"init": np.zeros((3, 4))}, None, r"init has shape \(3, 4\), but .* is \(3, 5\)"),
        ({"init": np.full((3, 5), np.nan)}, None, "init contains NaN"),
        ({"oversampling_factor": 0}, None, "oversampling_factor"),
        ({}, np.zeros(1200), "every sample_weight is zero"),
        ({}, np.ones(7), "7 values, but X has 1200 rows"),
        ({}, np.r_[np.ones(1199), -1], "block 2: sample_weight is -1 at row 399"),
        ({}, np.full(1200, np.nan), "sample_weight is NaN"),
    ],
)
def test_a_refused_fit_leaves_the_model_whole(table, arguments, weights, message):
    X = da.from_array(table, (400, 5))
    model = KMeans(3, init=table[:3], max_iter=1).fit(X)
    centres = model.cluster_centers_
    with pytest.raises(ValueError, match=message):
        model.set_params(**{"init": "k-means||"} | arguments).fit(X, sample_weight=weights)
    assert model.cluster_centers_ is centres

import dask.array
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import nube
from nube import KMeans

LAYOUTS = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
ROWS = np.random.default_rng(0).random((160, 12))
WITH_ZEROS = np.vstack([np.zeros((90, 12)), ROWS])


@LAYOUTS
@pytest.mark.parametrize("init", ["k-means++", "random", "kumar-kannan"])
def test_rows_of_zeros_cost_one_and_attract_no_centre(layout, init):
    fit = KMeans(6, metric="cosine", init=init, random_state=0).fit(layout(WITH_ZEROS))
    assert_allclose(np.linalg.norm(fit.cluster_centers_, axis=1), 1)
    assert not fit.labels_[:90].any()
    assert len(set(fit.labels_[90:])) == 6
    assert fit.inertia_ == pytest.approx(
        90 + cdist(ROWS, fit.cluster_centers_, "cosine").min(1).sum()
    )
    assert_array_equal(fit.transform(layout(WITH_ZEROS[:3])), 1)


@pytest.mark.parametrize("init", ["k-means||", "random"])
def test_rows_of_zeros_attract_no_centre_under_dask(init):
    blocks = dask.array.from_array(WITH_ZEROS, chunks=(50, -1))
    fit = nube.dask.KMeans(6, metric="cosine", init=init, random_state=0).fit(blocks)
    assert_allclose(np.linalg.norm(fit.cluster_centers_, axis=1), 1)


def test_rows_that_cancel_leave_their_centre_a_direction():
    fit = KMeans(1, metric="cosine", random_state=0).fit([[2.0, 0], [-3, 0]])
    assert_array_equal(np.abs(fit.cluster_centers_), [[1, 0]])
    assert fit.inertia_ == 2


@LAYOUTS
@pytest.mark.parametrize("rows", [1, 9, 160])
def test_given_centres_count_by_their_direction(layout, rows):
    model, X = KMeans(5, metric="cosine"), ROWS[:rows] - 0.5
    model.cluster_centers_ = (ROWS[-5:] - 0.5) * [[1e-3], [1], [50], [0], [2]]
    expected = np.nan_to_num(cdist(X, model.cluster_centers_, "cosine"), nan=1)
    assert_allclose(model.transform(layout(X)), expected, atol=1e-12)
    assert_array_equal(model.predict(layout(X)), expected.argmin(1))
    assert model.score(layout(X)) == pytest.approx(-expected.min(1).sum())


def test_spectral_seeding_takes_more_columns_than_rows():
    truth = np.arange(60) % 3
    X = 9 * np.eye(3, 400)[truth] + np.random.default_rng(0).normal(size=(60, 400))
    labels = KMeans(3, init="kumar-kannan", metric="cosine", random_state=0).fit_predict(X)
    assert nube.metrics.adjusted_rand_score(truth, labels) == 1


@LAYOUTS
def test_a_start_with_a_centre_of_zeros_ends_as_plain_lloyd_does(layout):
    angles = np.linspace(-0.1, 0.11, 1000)
    X, start = layout(np.c_[np.cos(angles), np.sin(angles)]), np.array([[1.0, 0], [0, 0]])
    bounded, plain = (
        KMeans(2, init=start, metric="cosine", algorithm=name).fit(X) for name in ("auto", "lloyd")
    )
    assert_array_equal(bounded.labels_, plain.labels_)
    assert_array_equal(bounded.labels_, (X @ bounded.cluster_centers_.T).argmax(axis=1))

import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError

import nube
from nube import HierarchicalKMeans, KMeans, MiniBatchKMeans

kinds = pytest.mark.parametrize("kind", [KMeans, MiniBatchKMeans, HierarchicalKMeans])
metrics = pytest.mark.parametrize("metric", ["euclidean", "cosine"])


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


@metrics
@pytest.mark.parametrize("form", [np.float64, np.float32, np.float16, sparse.csr_array])
@pytest.mark.parametrize("shape", [(1, 300, 70), (20, 9, 3), (500, 300, 70), (500, 40, 2)], ids=str)
def test_nearest_centers_are_the_head_of_a_sorted_table(metric, form, shape):
    rows, k, columns = shape
    X = normal(rows, columns).astype(np.float16).astype(float)
    model = KMeans.from_centers(normal(k, columns, 1), metric=metric)
    table = cdist(X, model.cluster_centers_, metric)
    for n in (1, 5, k):
        distances, labels = model.nearest_centers(form(X), n)
        assert_array_equal(labels, np.argsort(table, axis=1, kind="stable")[:, :n])
        assert_allclose(distances, np.sort(table)[:, :n], rtol=2e-7, atol=1e-15)
        assert distances.dtype == (np.float32 if form is np.float32 else np.float64)
    assert_array_equal(labels[:, 0], model.predict(form(X)))


@pytest.mark.parametrize("rows", [1, 100])
def test_ties_go_to_the_lowest_label(rows):
    centres = np.tile([[1.0, 0], [0, 2]], (20, 1))
    distances, labels = KMeans.from_centers(centres).nearest_centers([[1, 0]] * rows, 3)
    assert_array_equal(labels, [[0, 2, 4]] * rows)
    assert not distances.any()
    model = KMeans.from_centers(centres, metric="cosine")
    distances, labels = model.nearest_centers([[0, 0]] * rows, 3)
    assert_array_equal(labels, [[0, 1, 2]] * rows)
    assert_array_equal(distances, 1)


@pytest.mark.parametrize("rows", [3, 100])
def test_nearest_centers_refuses_bad_input(rows):
    model, X = KMeans.from_centers(normal(4, 2)), normal(rows, 2)
    with pytest.raises(ValueError, match="between 1 and the 4 centres; got 5"):
        model.nearest_centers(X, 5)
    with pytest.raises(ValueError, match="n must be an integer"):
        model.nearest_centers(X, 0)
    for recall in (0, 95, "high"):
        with pytest.raises(ValueError, match="recall must be"):
            model.nearest_centers(X, recall=recall)
    X[2, 1] = np.nan
    with pytest.raises(ValueError, match="row 2"):
        model.nearest_centers(X, 2)
    with pytest.raises(NotFittedError):
        KMeans().nearest_centers(X)


@kinds
@metrics
def test_given_centres_make_a_model_that_can_be_stored(kind, metric, tmp_path):
    centres, X = normal(5, 3).astype(np.float32), normal(50, 3, 1)
    expected = cdist(X, centres, metric)
    model = kind.from_centers(centres, metric=metric)
    centres[:] = 0
    nube.save(model, tmp_path / "model.nube")
    for each in (model, nube.load(tmp_path / "model.nube"), pickle.loads(pickle.dumps(model))):
        assert (each.n_clusters, each.cluster_centers_.dtype) == (5, np.float32)
        assert_allclose(each.transform(X), expected, atol=1e-6)
        with pytest.raises(ValueError, match="3 features"):
            each.predict(X[:, :2])


def test_given_centres_keep_their_names_and_must_be_finite():
    frame = pd.DataFrame(normal(3, 2), columns=["a", "b"])
    with pytest.raises(ValueError, match="feature names"):
        KMeans.from_centers(frame).predict(frame[["b", "a"]])
    with pytest.raises(ValueError, match="centre 1 of centers contains NaN"):
        KMeans.from_centers([[0, 1], [np.nan, 1]])
    with pytest.raises(ValueError, match="metric"):
        KMeans.from_centers(frame, metric="manhattan")


def test_partial_fit_goes_on_from_given_centres():
    model = MiniBatchKMeans.from_centers([[0.0], [10], [20]]).partial_fit([[9], [13]])
    assert_array_equal(model.cluster_centers_, [[0], [11], [20]])


@kinds
@metrics
def test_aligning_finds_the_cheapest_pairing_and_keeps_the_clusters(kind, metric):
    X = normal(400, 3)
    old, new = (kind(5, metric=metric, random_state=seed).fit(X[seed::2]) for seed in (0, 1))
    own_centres = new.cluster_centers_[new.labels_]
    assert new.align_to(old) is new
    costs = cdist(new.cluster_centers_, old.cluster_centers_, "sqeuclidean")
    assert_allclose(costs.trace(), min(costs[range(5), p].sum() for p in permutations(range(5))))
    assert_array_equal(new.cluster_centers_[new.labels_], own_centres)
    assert_array_equal(new.labels_, new.predict(X[1::2]))
    assert new.labels_.dtype == np.int32


@pytest.mark.parametrize(
    ("new", "expected"),
    [([50, 21, 1, 31, 11, 60], [1, 11, 21, 31, 50, 60]), ([31, 21, 1], [1, 31, 21])],
)
def test_aligning_to_another_number_of_clusters(new, expected):
    model = KMeans.from_centers(np.reshape(new, (-1, 1))).align_to([[0], [10], [20], [30]])
    assert_array_equal(model.cluster_centers_.ravel(), expected)


def test_batches_go_on_under_the_new_numbers():
    X = normal(300, 2)
    plain, aligned = (MiniBatchKMeans(4, random_state=0).partial_fit(X[:200]) for _ in range(2))
    aligned.align_to(plain.cluster_centers_[::-1])
    expected = plain.partial_fit(X[200:]).cluster_centers_[::-1]
    assert_allclose(aligned.partial_fit(X[200:]).cluster_centers_, expected)


def test_aligning_refuses_other_columns_and_unfitted_models():
    frame = pd.DataFrame(normal(3, 2), columns=["a", "b"])
    model = KMeans.from_centers(frame)
    with pytest.raises(ValueError, match="previous has 3 columns, but this model has 2"):
        model.align_to(normal(3, 3))
    with pytest.raises(ValueError, match="column 0 is 'b' in previous, but 'a' here"):
        model.align_to(KMeans.from_centers(frame[["b", "a"]]))
    with pytest.raises(NotFittedError):
        model.align_to(KMeans())
    assert_array_equal(model.cluster_centers_, frame)

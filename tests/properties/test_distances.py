"""Whatever rests on distances, against differences in float64."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_samples

import nube

LAYOUTS = st.sampled_from([np.asarray, np.asfortranarray, sparse.csr_array])


def fitted(model, X):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Too few distinct rows.
        return model.fit(X)


@pytest.mark.parametrize("kind", [nube.KMeans, nube.MiniBatchKMeans, nube.HierarchicalKMeans])
@given(data=st.data(), layout=LAYOUTS, count=st.integers(1, 20))
def test_labels_and_inertia_are_those_of_the_centres(recipes, kind, data, layout, count):
    X = data.draw(recipes).table()
    model = fitted(kind(count, random_state=0), layout(X))
    squares = cdist(X, model.cluster_centers_, "sqeuclidean")
    for labels in (model.labels_, model.predict(layout(X))):
        assert_allclose(squares[np.arange(len(X)), labels], squares.min(axis=1), rtol=1e-11)
    assert_allclose(model.inertia_, squares.min(axis=1).sum(), rtol=1e-10)


@given(data=st.data(), count=st.integers(2, 20))
def test_neither_algorithm_nor_threads_nor_unit_change_the_clusters(recipes, data, count):
    X = data.draw(recipes).table()
    first = fitted(nube.KMeans(count, random_state=0, n_jobs=1), X)
    second = fitted(nube.KMeans(count, random_state=0, n_jobs=3, algorithm="lloyd"), X / 4)
    assert_array_equal(second.cluster_centers_ * 4, first.cluster_centers_)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@given(data=st.data(), layout=LAYOUTS, count=st.integers(1, 20))
def test_neighbours_are_exact(recipes, metric, data, layout, count):
    X = data.draw(recipes).table()
    model = nube.KNeighborsTransformer(n_neighbors=count, metric=metric).fit(layout(X[5:]))
    found, rows = model.kneighbors(layout(X))
    distances = cdist(X, X[5:], metric)
    assert_allclose(found, np.take_along_axis(distances, rows, axis=1), rtol=1e-11)
    # Distances that float32 cannot tell apart count as ties.
    assert_allclose(found, np.sort(distances)[:, :count], rtol=2e-7)


@given(data=st.data(), layout=LAYOUTS)
def test_silhouettes_match_their_formula(recipes, data, layout):
    X = data.draw(recipes).table()
    labels = np.arange(len(X)) % 8
    distances = cdist(X, X)
    expected = silhouette_samples(distances, labels, metric="precomputed")
    found = nube.metrics.silhouette_samples(layout(X), labels)
    # The contract allows for the input's own rounding, which moves each distance by this much.
    rounding = 2 * np.finfo(X.dtype).eps * np.linalg.norm(np.ptp(X.astype("f8"), axis=0))
    own = np.array(
        [row[labels == label].mean() for row, label in zip(distances, labels, strict=True)]
    )
    allowed = (1e-4 if X.dtype == np.float32 else 1e-9) + rounding / np.maximum(own, rounding)
    assert (np.abs(found - expected) <= allowed).all()

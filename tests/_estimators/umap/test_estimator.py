"""UMAP as an estimator: new rows, umap-learn's arguments, and scikit-learn's protocol."""

import inspect
import warnings

import dask.array
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from nube import UMAP

DIGITS, LABELS = load_digits(return_X_y=True)
X, NEW = DIGITS[:1200:2], DIGITS[1:400:2]
SMALL = X[:40]


def unfair_checks(model):
    reason = "it gives transform distances to the wrong number of rows"
    return {"check_estimators_nan_inf": reason} if model.metric == "precomputed" else {}


@pytest.mark.filterwarnings("ignore:n_neighbors is", "ignore:nube leaves out supervised")
@parametrize_with_checks(
    [UMAP(n_epochs=5), UMAP(n_epochs=5, metric="precomputed")], expected_failed_checks=unfair_checks
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("metric", "form"),
    [
        ("euclidean", lambda rows: rows),
        ("cosine", lambda rows: rows.astype(np.float32)),
        ("correlation", lambda rows: rows),
        ("precomputed", lambda rows: cdist(rows, X)),
        ("affinities", lambda rows: np.exp(-cdist(rows, X, "sqeuclidean") / 100)),
    ],
)
def test_new_rows_land_among_their_kind_alone_or_in_a_batch(metric, form):
    model = UMAP(metric=metric, n_epochs=60, random_state=0).fit(form(X))
    new = form(NEW)
    placed = model.transform(new)
    assert placed.dtype == model.embedding_.dtype == new.dtype
    vote = KNeighborsClassifier().fit(model.embedding_, LABELS[:1200:2])
    in_the_table = KNeighborsClassifier().fit(X, LABELS[:1200:2]).score(NEW, LABELS[1:400:2])
    assert vote.score(placed, LABELS[1:400:2]) > in_the_table - 0.025
    assert_array_equal(model.transform(new[::-1]), placed[::-1])
    assert_array_equal(np.vstack([model.transform(row[None]) for row in new[:20]]), placed[:20])
    if metric != "affinities":
        assert_array_equal(model.transform(form(X)[5:9]), model.embedding_[5:9])


@pytest.mark.parametrize("metric", ["precomputed", "affinities"])
def test_nan_in_a_square_matrix_is_named(metric):
    X = cdist(SMALL, SMALL)
    model = UMAP(metric=metric, n_epochs=1).fit(X.copy())
    X[3, 4] = np.nan
    for method in (model.transform, model.fit):
        with pytest.raises(ValueError, match="NaN"):
            method(X)


def test_editing_the_embedding_does_not_move_new_rows():
    model = UMAP(n_epochs=5).fit(SMALL.astype(np.float32))
    expected = model.transform(NEW)
    model.embedding_[:] = 0
    assert_array_equal(model.transform(NEW), expected)


def test_a_model_of_given_neighbours_places_new_rows():
    distances = cdist(SMALL, SMALL)
    lists = distances.argsort(axis=1), np.sort(distances, axis=1)
    model = UMAP(n_epochs=5, precomputed_knn=lists).fit(SMALL)
    assert_array_equal(model.transform(SMALL[:3]), model.embedding_[:3])


def test_dask_rows_are_placed_lazily():
    model = UMAP(n_components=3, n_epochs=5).fit(SMALL)
    lazy = model.transform(dask.array.from_array(NEW, (70, 64)))
    assert lazy.shape == (200, 3)
    assert_array_equal(lazy.compute(scheduler="threads"), model.transform(NEW))


def test_set_output_names_the_axes():
    frame = pd.DataFrame(SMALL, index=range(100, 140)).add_prefix("pixel")
    Y = UMAP(n_epochs=5).set_output(transform="pandas").fit_transform(frame)
    assert list(Y.columns) == ["umap0", "umap1"]
    assert Y.index.equals(frame.index)


def test_progress_is_shown_only_when_asked_for(capsys):
    UMAP(n_epochs=5).fit(SMALL)
    assert capsys.readouterr().err == ""
    UMAP(verbose=True).fit(X)
    assert "layout" in capsys.readouterr().err


def test_arguments_come_in_umap_learns_order():
    order = (
        "n_neighbors n_components metric metric_kwds output_metric output_metric_kwds n_epochs "
        "learning_rate init min_dist spread low_memory n_jobs set_op_mix_ratio local_connectivity "
        "repulsion_strength negative_sample_rate transform_queue_size a b random_state"
    )
    assert list(inspect.signature(UMAP).parameters)[:21] == order.split()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target_weight": 0.5}, "target_weight=0.5 asks for supervised UMAP"),
        ({"target_metric": "l2"}, "supervised UMAP"),
        ({"densmap": True}, "densmap=True asks for densMAP"),
        ({"output_metric": "haversine"}, "not Euclidean"),
        ({"unique": True}, "unique=True"),
        ({"disconnection_distance": 3}, "disconnection_distance=3"),
        ({"transform_mode": "graph"}, "transform_mode='graph'"),
        ({"n_neighbors": 1}, "n_neighbors must be"),
        ({"n_components": 0}, "n_components must be"),
        ({"n_epochs": [10, 20]}, "n_epochs must be"),
        ({"min_dist": 2}, "must be at most spread"),
        ({"spread": 0}, "spread must be"),
        ({"a": 1}, "both a and b"),
        ({"a": 1e-9, "b": 0.1}, "wide"),
        ({"learning_rate": 0}, "learning_rate must be"),
        ({"set_op_mix_ratio": 2}, "set_op_mix_ratio must be"),
        ({"repulsion_strength": -1}, "repulsion_strength must be"),
        ({"recall": 0}, "recall must be"),
        ({"init": "best"}, "init must be one of"),
        ({"init": np.eye(3)}, "init has shape"),
        ({"metric": "precomputed"}, "square"),
        ({"metric": "affinities"}, "square"),
        ({"metric": "minkowski", "metric_kwds": {"p": -1}}, r"metric_kwds\['p'\]"),
        ({"metric_kwds": {"sigma": 1}}, "metric_kwds has 'sigma'"),
    ],
)
def test_what_is_wrong_or_left_out_is_named_and_the_fit_is_kept(arguments, message):
    model = UMAP(n_epochs=1).fit(SMALL)
    before = model.embedding_
    with pytest.raises(ValueError, match=message):
        model.set_params(**arguments).fit(SMALL)
    assert model.embedding_ is before


@pytest.mark.parametrize("name", ["inverse_transform", "update"])
def test_methods_that_are_left_out_say_so(name):
    assert not hasattr(UMAP(), name)
    with pytest.raises(AttributeError, match=f"{name} asks for .* which nube leaves out"):
        getattr(UMAP(), name)


def test_labels_never_shape_the_map_and_never_pass_in_silence():
    model, labels = UMAP(n_epochs=5, random_state=0), LABELS[:80:2]
    expected = model.fit_transform(SMALL)
    with pytest.warns(UserWarning, match="leaves out supervised UMAP"):
        assert_array_equal(model.fit_transform(SMALL, labels), expected)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        make_pipeline(model.set_params(target_weight=0), KNeighborsClassifier()).fit(SMALL, labels)
    assert_array_equal(model.embedding_, expected)

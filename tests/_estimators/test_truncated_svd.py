"""TruncatedSVD against NumPy's SVD and scikit-learn."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from sklearn import decomposition
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

from nube import TruncatedSVD

forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
types = pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-4), (np.float64, 1e-7)])
# The covariance, Gram and iterative solvers each take one of these.
shapes = pytest.mark.parametrize("shape", [(300, 20), (30, 200), (900, 1200)], ids=str)


def counts(rows, columns):
    """Like a table of words: mostly zeros, and some columns far commoner than others."""
    rates = 3 / np.arange(1, columns + 1)
    return np.random.default_rng(0).poisson(rates, (rows, columns)).astype(float)


def fitted_arrays(model):
    return {name: value for name, value in vars(model).items() if name.endswith("_")}


def assert_is_the_svd(model, X, error):
    _, values, axes = np.linalg.svd(X, full_matrices=False)
    count = len(model.components_)
    values, axes = values[:count], axes[:count]
    axes *= np.sign(axes[range(count), abs(axes).argmax(1)])[:, None]
    variances = (X @ axes.T).var(0)
    assert_allclose(model.singular_values_, values, rtol=error / 100)
    assert_allclose(model.components_, axes, atol=error)
    assert_allclose(model.explained_variance_, variances, rtol=error)
    assert_allclose(model.explained_variance_ratio_, variances / X.var(0).sum(), rtol=error)


@forms
@types
@shapes
def test_it_matches_numpy(form, dtype, error, shape):
    X = counts(*shape)
    given = form(X.astype(dtype))
    model = TruncatedSVD(6)
    scores = model.fit_transform(given)
    rebuilt = model.inverse_transform(scores)
    assert_is_the_svd(model, X, error)
    assert_allclose(scores, X @ model.components_.T, atol=error / 10)
    assert_allclose(rebuilt, scores @ model.components_, atol=error / 10)
    assert_array_equal(model.transform(given), scores)
    assert_allclose(model.transform(given[:1]), scores[:1], atol=error / 10)
    arrays = [scores, rebuilt, *fitted_arrays(model).values()]
    assert {array.dtype for array in arrays if np.ndim(array)} == {np.dtype(dtype)}


@pytest.mark.parametrize("form", [np.asfortranarray, sparse.csc_matrix, sparse.coo_array])
@pytest.mark.parametrize("algorithm", ["randomized", "arpack"])
def test_it_matches_scikit_learn(form, algorithm):
    X = form(counts(200, 40))
    arguments = {"algorithm": algorithm, "n_iter": 30, "random_state": 0}
    ours, theirs = TruncatedSVD(5, **arguments), decomposition.TruncatedSVD(5, **arguments)
    assert_allclose(ours.fit_transform(X), theirs.fit_transform(X), atol=1e-9)
    assert fitted_arrays(ours).keys() == fitted_arrays(theirs).keys()
    for name, value in fitted_arrays(theirs).items():
        assert_allclose(getattr(ours, name), value, atol=1e-9)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_it_has_scikit_learns_arguments_and_defaults():
    assert decomposition.TruncatedSVD().get_params().items() <= TruncatedSVD().get_params().items()


@shapes
@pytest.mark.parametrize("dtype", [np.float16, np.uint8, np.int8, np.int64])
@pytest.mark.kernels
def test_other_types_give_float64(dtype, shape):
    X = counts(*shape)
    model = TruncatedSVD(4)
    scores = model.fit_transform(X.astype(dtype))
    assert scores.dtype == model.components_.dtype == np.float64
    assert_is_the_svd(model, X, 1e-7)
    assert_allclose(scores, X @ model.components_.T, atol=1e-12)


@forms
@shapes
def test_components_past_the_rank_are_orthonormal_and_explain_nothing(form, shape):
    X = counts(shape[0], 3) @ counts(3, shape[1])
    model = TruncatedSVD(7).fit(form(X))
    assert_allclose(model.singular_values_[:3], np.linalg.svd(X, compute_uv=False)[:3])
    assert not model.singular_values_[3:].any() and not model.explained_variance_[3:].any()
    assert_allclose(model.components_ @ model.components_.T, np.eye(7), atol=1e-12)
    assert_allclose(model.inverse_transform(model.transform(form(X))), X, atol=1e-9)


@forms
@types
def test_empty_columns_get_zero_and_new_rows_may_fill_them(form, dtype, error):
    X = np.zeros((100, 3000))
    X[:, 7::50] = counts(100, 60)
    model = TruncatedSVD(5).fit(form(X.astype(dtype)))
    assert_is_the_svd(model, X, error)
    assert not model.components_[:, ~X.any(0)].any()
    new = counts(40, 3000)
    assert_allclose(model.transform(form(new)), new @ model.components_.T, atol=1e-12)


@forms
@pytest.mark.parametrize("value", [0, 3])
@pytest.mark.parametrize("shape", [(1, 4), (9, 4), (9, 400)], ids=str)
def test_equal_rows_have_a_singular_value_and_no_variance(form, value, shape):
    model = TruncatedSVD(2).fit(form(np.full(shape, float(value))))
    expected = [value * np.prod(shape) ** 0.5, 0][: shape[0]]
    assert_allclose(model.singular_values_, expected)
    assert_allclose(model.explained_variance_, 0, atol=1e-25)
    assert not model.explained_variance_ratio_.any()


def test_a_far_mean_does_not_cancel_the_variances():
    X = counts(200, 5) + 1e6
    model = TruncatedSVD(3).fit(X)
    assert_allclose(model.singular_values_, np.linalg.svd(X, compute_uv=False)[:3], rtol=1e-8)
    assert_allclose(model.explained_variance_, ((X - 1e6) @ model.components_.T).var(0), rtol=1e-8)


@forms
@shapes
@pytest.mark.parametrize("unit", [2.0**-400, 2.0**400])
def test_the_unit_does_not_matter(form, shape, unit):
    X = counts(*shape)
    plain, scaled = (TruncatedSVD(3).fit(form(table)) for table in (X, X * unit))
    assert_allclose(scaled.components_, plain.components_, atol=1e-12)
    assert_allclose(scaled.singular_values_, plain.singular_values_ * unit)
    assert_allclose(scaled.explained_variance_ratio_, plain.explained_variance_ratio_)


@forms
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(20_000, 60), (100, 9000), (1500, 2000)], ids=str)
@pytest.mark.kernels
def test_threads_do_not_change_a_bit(form, dtype, shape):
    X = form(counts(*shape).astype(dtype))
    one, two = (TruncatedSVD(12, n_jobs=threads) for threads in (1, 2))
    assert_array_equal(one.fit_transform(X), two.fit_transform(X))
    assert_equal(fitted_arrays(one), fitted_arrays(two))


def spoilt(value):
    X = np.zeros((20, 900))
    X[:, 0], X[13, 700] = 1, value
    return X


@pytest.mark.parametrize("method", ["fit", "fit_transform"])
@pytest.mark.parametrize(
    ("arguments", "X", "message"),
    [
        ({"n_components": 0}, np.eye(3), "n_components must be an integer of at least 1"),
        ({"n_components": 0.5}, np.eye(3), "n_components must be an integer"),
        ({"n_components": 4}, np.eye(3), "n_components=4 is more than X has: n_features=3"),
        ({"algorithm": "full"}, np.eye(3), "algorithm must be one of"),
        ({"n_iter": -1}, np.eye(3), "n_iter must be"),
        ({"n_oversamples": 0}, np.eye(3), "n_oversamples must be"),
        ({"power_iteration_normalizer": "qr"}, np.eye(3), "power_iteration_normalizer must be"),
        ({"tol": -1}, np.eye(3), "tol must be"),
        ({"n_jobs": 0}, np.eye(3), "n_jobs"),
        ({}, np.zeros((0, 3)), "0 sample"),
        ({}, np.ones(3), "Expected 2D array"),
        ({}, spoilt(np.nan), "NaN at row 13, column 700"),
        ({}, sparse.csr_array(spoilt(np.inf)), "row 13, column 700"),
        ({}, np.eye(3) * 1e200, "float64 cannot hold"),
        ({}, np.full((9, 9), 1e38, np.float32), "float32 cannot hold"),
    ],
)
def test_a_refused_fit_says_why_and_changes_nothing(method, arguments, X, message):
    model = TruncatedSVD().fit(pd.DataFrame(counts(20, 4), columns=list("abcd")))
    before = pickle.dumps(model.set_params(**arguments))
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(X)
    assert pickle.dumps(model) == before


@forms
def test_bad_rows_and_scores_are_refused(form):
    for method in (TruncatedSVD().transform, TruncatedSVD().inverse_transform):
        with pytest.raises(NotFittedError):
            method(form(np.eye(2)))
    model = TruncatedSVD().fit(form(spoilt(1)))
    with pytest.raises(ValueError, match="NaN at row 13, column 700"):
        model.transform(form(spoilt(np.nan)))
    with pytest.raises(ValueError, match="3 features, but TruncatedSVD is expecting 900"):
        model.transform(form(np.eye(3)))
    with pytest.raises(ValueError, match="3 columns, but there are 2 components"):
        model.inverse_transform(form(np.eye(3)))


def test_every_fitted_attribute_and_method_is_annotated():
    model = TruncatedSVD().fit(counts(20, 3))
    own = fitted_arrays(model).keys() - {"n_features_in_"}  # A base class declares that one.
    assert own == inspect.get_annotations(TruncatedSVD).keys()
    for method in (model.fit, model.fit_transform, model.transform, model.inverse_transform):
        annotations = inspect.get_annotations(method)
        assert {"X", "return"} <= annotations.keys() and "Any" not in annotations.values()


@estimator_checks.parametrize_with_checks([TruncatedSVD()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_data_frame_checks(check):
    check("TruncatedSVD", TruncatedSVD())

"""Tables with a few values in each row, on which Lanczos runs with a polynomial filter."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from nube import PCA, TruncatedSVD

ROWS, COLUMNS, COUNT = 500, 700, 20


def words(skew=2):
    """Up to seven values in a row, some rows empty, and the first columns the commonest."""
    random = np.random.default_rng(0)
    rows = np.repeat(np.arange(ROWS), random.integers(0, 8, ROWS))
    columns = (COLUMNS * random.random(len(rows)) ** skew).astype(int)
    return sparse.coo_array((random.random(len(rows)), (rows, columns)), (ROWS, COLUMNS)).toarray()


def with_first_column(values):
    return np.column_stack([np.broadcast_to(values, ROWS), words()[:, 1:]])


def with_a_phrase():
    """One of the leading components lies wholly in short columns."""
    X = words()
    X[:10] = 0
    X[:10, -200:] = 0.1
    return X


TABLES = {
    "skewed": words,
    "flat": lambda: words(skew=1),
    "a phrase": with_a_phrase,
    "a long column": lambda: with_first_column(np.sin(np.arange(ROWS)) * 30),
    "a constant column": lambda: with_first_column(2.0),
    "ties": lambda: np.eye(ROWS, COLUMNS) * np.where(np.arange(COLUMNS) < 40, 2, 1),
    "low rank": lambda: words()[np.arange(ROWS) % 12],
}


def assert_leading_pairs(model, Z, tolerance):
    axes, squares = model.components_.astype(float), model.singular_values_.astype(float) ** 2
    true = np.linalg.eigvalsh(Z @ Z.T)[::-1][:COUNT]
    rounding = np.finfo(model.components_.dtype).eps
    assert_allclose(squares, true, rtol=tolerance / 10, atol=1e-14 * true[0])
    assert_allclose(axes @ axes.T, np.eye(COUNT), atol=100 * rounding)
    residuals = np.linalg.norm(axes @ Z.T @ Z - squares[:, None] * axes, axis=1)
    assert (residuals <= tolerance * true + 10 * rounding * true[0]).all()


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-8)])
@pytest.mark.kernels
def test_the_leading_pairs_are_within_the_tolerance(table, dtype, tolerance):
    X = sparse.csr_array(TABLES[table]().astype(dtype))
    Z = X.toarray().astype(float)
    assert_leading_pairs(TruncatedSVD(COUNT).fit(X), Z, tolerance)
    assert_leading_pairs(PCA(COUNT, svd_solver="arpack").fit(X), Z - Z.mean(0), tolerance)


@pytest.mark.parametrize("scale", [False, True])
def test_weights_scaling_and_a_far_column_give_the_dense_model(scale):
    X, weights = with_first_column(1e4 + np.sin(np.arange(ROWS)) / 9), np.arange(ROWS) % 3
    found = PCA(COUNT, scale=scale, svd_solver="arpack")
    found.fit(sparse.csr_array(X), sample_weight=weights)
    dense = PCA(COUNT, scale=scale, svd_solver="gram").fit(X, sample_weight=weights)
    assert_allclose(found.explained_variance_, dense.explained_variance_, rtol=1e-9)


def test_neither_threads_nor_units_change_a_bit():
    X = sparse.csr_array(words())
    expected = PCA(COUNT, svd_solver="arpack", n_jobs=1).fit(X).components_
    for unit in (1, 2.0**-400, 2.0**400):
        found = PCA(COUNT, svd_solver="arpack", n_jobs=2).fit(X * unit)
        assert_array_equal(found.components_, expected)


def hashed():
    """The words, spread over thirty times as many columns."""
    X = sparse.csr_array(words())
    return sparse.csr_array((X.data, 30 * X.indices + 7, X.indptr), (ROWS, 30 * COLUMNS))


@pytest.mark.parametrize("options", [{}, {"whiten": True, "scale": True}, {"rotation": "varimax"}])
def test_axes_held_without_the_empty_columns_act_as_whole_ones(options):
    X = hashed()
    model = PCA(5, random_state=0, **options).fit(X)
    assert model._fit.held_axes.shape[1] <= COLUMNS
    whole = pickle.loads(pickle.dumps(model))
    assert whole._fit.held_axes.shape == model.components_.shape == (5, X.shape[1])
    new = X + sparse.csr_array(sparse.eye(*X.shape))  # With words that the fit never saw.
    for rows in (new[:1], new[:4], new[:5], new, new[:9].toarray()):
        assert_array_equal(model.transform(rows), whole.transform(rows))
    assert_array_equal(model.spe(new), whole.spe(new))
    if "rotation" not in options:
        dense = PCA(5, **options).fit(words())
        assert_allclose(model.components_[:, 7::30], dense.components_, atol=1e-5)
        assert_allclose(model.transform(X), dense.transform(words()), atol=1e-5)


def test_a_gap_in_a_column_that_the_fit_never_saw_is_refused():
    new = hashed().tolil()
    new[3, 8] = np.nan
    with pytest.raises(ValueError, match="row 3, column 8"):
        PCA(5, random_state=0).fit(hashed()).transform(new.tocsr())

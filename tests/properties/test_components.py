"""Every solver against LAPACK's Jacobi SVD, which is accurate whatever the columns' scales are."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.linalg.lapack import dgejsv

import nube


def reference(X, centre):
    """Return the singular values, the axes, and how well each is told apart from its columns."""
    X = X.astype(np.float64)
    for _ in range(2 * centre):
        X -= X.mean(axis=0)
    is_wide = len(X) < X.shape[1]
    values, U, V, work, _, _ = dgejsv(X.T if is_wide else X, joba=2, jobr=0, jobt=1)
    values, axes = values * work[0] / work[1], (U if is_wide else V).T
    return values, axes, values / np.linalg.norm(axes * np.linalg.norm(X, axis=0), axis=1)


def solved_by(solver, container=np.asarray):
    return lambda X, k: nube.PCA(k, svd_solver=solver).fit(container(X))


def in_batches(X, k):
    model = nube.IncrementalPCA(k)
    for batch in np.array_split(X, 3):
        model.partial_fit(batch)
    return model


def in_blocks(X, k):
    return nube.dask.PCA(k).fit(da.from_array(X, chunks=(len(X) // 2 + 1, -1)))


SOLVERS = {
    **{name: solved_by(name) for name in ("auto", "covariance_eigh", "gram", "full", "arpack")},
    "sparse": solved_by("auto", sparse.csr_array),
    "sparse arpack": solved_by("arpack", sparse.csr_array),
    "batches": in_batches,
    "blocks": in_blocks,
    "svd": lambda X, k: nube.TruncatedSVD(k).fit(X),
    "sparse svd": lambda X, k: nube.TruncatedSVD(k).fit(sparse.csr_array(X)),
}


@pytest.mark.parametrize("solver", SOLVERS)
@given(data=st.data(), count=st.integers(1, 10))
def test_variances_and_axes_keep_their_digits(recipes, solver, data, count):
    X = data.draw(recipes).table()
    count = min(count, X.shape[1])
    values, axes, clearness = reference(X, centre="svd" not in solver)
    model = SOLVERS[solver](X, count)
    # Rounding in the rows moves a component by its ratio to the columns that it is made of. Moments
    # hold the squares of both.
    reach = np.maximum(np.abs(X).max(axis=0) / X.std(axis=0, dtype="f8").clip(1e-300), 1).max()
    rounding = 1e-13 / np.minimum.accumulate(clearness)[:count]
    if solver in ("batches", "blocks"):
        rounding /= np.minimum.accumulate(clearness)[:count]
    allowed = (1e-6 if X.dtype == np.float32 else 1e-8) + rounding + 1e-15 * reach
    sure = allowed < 0.1
    assert (np.abs(model.singular_values_ / values[:count] - 1) <= allowed)[sure].all()

    steps = 1 - (values[1:] / values[:-1].clip(1e-300)) ** 2
    gaps = np.minimum(np.r_[1, steps], np.r_[steps, 1])[:count]
    signs = np.sign((model.components_ * axes[:count]).sum(axis=1, keepdims=True))
    errors = np.linalg.norm(model.components_ * signs - axes[:count], axis=1)
    assert (errors * gaps <= 20 * allowed)[sure].all()


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("unit", [1, 1e3, 1e9], ids=["s", "ms", "ns"])
@pytest.mark.parametrize("shape", [(400, 9), (40, 90)])
def test_a_unix_time_beside_measures_and_indicators(solver, unit, shape):
    random, rows = np.random.default_rng(0), shape[0]
    X = random.normal(size=shape) * np.linspace(4, 1, shape[1])
    X[:, -3:] = np.eye(3)[np.arange(rows) % 3]
    X[:, 2] = unit * random.uniform(1.6e9, 1.9e9, rows)
    values, _, _ = reference(X, centre="svd" not in solver)
    model = SOLVERS[solver](X, 5)
    assert_allclose(model.singular_values_, values[:5], rtol=1e-9)
    assert_allclose(np.linalg.norm(model.transform(X), axis=0), values[:5], rtol=1e-9)
    if "svd" not in solver:
        rest = (values[5:] ** 2).sum() / (rows - 1) / (min(shape) - 5)
        assert_allclose(model.noise_variance_, rest, rtol=1e-9)


@pytest.mark.parametrize("solver", [name for name in SOLVERS if "svd" not in name])
def test_dependent_columns_beside_a_huge_one_have_no_variance(solver):
    random = np.random.default_rng(0)
    X = np.c_[np.eye(3)[np.arange(90) % 3], random.normal(size=(90, 2)) * [1e9, 1e-6]]
    variances = SOLVERS[solver](X, 5).explained_variance_
    assert_allclose(variances[:4], reference(X, True)[0][:4] ** 2 / 89, rtol=1e-9)
    assert variances[4] == 0


@pytest.mark.parametrize("size", [3e2, 1e3, 1e4, 1e9])
@pytest.mark.parametrize("shape", [(300, 12_000), (12_000, 300)], ids=["gram", "covariance"])
def test_a_table_large_enough_for_float32_products(shape, size):
    random = np.random.default_rng(0)
    X = (
        random.normal(size=(shape[0], 4))
        * [0.3, 0.25, 0.2, 0.15]
        @ random.normal(size=(4, shape[1]))
    )
    X = (X + 0.1 * random.normal(size=shape)).astype("f4")
    X[:, 5] = size * random.uniform(5, 8, len(X))
    solver = "gram" if len(X) < X.shape[1] else "covariance_eigh"
    model = nube.PCA(4, svd_solver=solver).fit(X)
    _, values, axes = np.linalg.svd(X - X.mean(axis=0, dtype="f8"), full_matrices=False)
    assert_allclose(model.singular_values_, values[:4], rtol=1e-6)
    assert_allclose(np.abs(model.components_ @ axes[:4].T), np.eye(4), atol=1e-5)


@pytest.mark.parametrize("kind", [nube.PCA, nube.TruncatedSVD])
def test_sparse_float64_components_have_the_digits_of_arpack(kind):
    X = sparse.csr_array(sparse.random(900, 1200, density=0.01, random_state=0))
    model = kind(6, **{"algorithm" if kind is nube.TruncatedSVD else "svd_solver": "arpack"}).fit(X)
    dense = X.toarray()
    axes = np.linalg.svd(dense - dense.mean(axis=0) * (kind is nube.PCA))[2][:6]
    assert_allclose(np.abs(model.components_), np.abs(axes), rtol=0, atol=1e-11)

"""Wide sparse tables, whose empty columns must neither cost nor matter."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from nube import PCA, IncrementalPCA, _kernels


def hashed(width, rows=60, used=25):
    """A table whose values lie in a few scattered columns, and those columns."""
    random = np.random.default_rng(0)
    values = sparse.csr_array(
        random.normal(size=(rows, used)) * (random.random((rows, used)) < 0.3)
    )
    columns = np.sort(random.choice(width, used, replace=False))
    return sparse.csr_array(
        (values.data, columns[values.indices], values.indptr), (rows, width)
    ), columns


@pytest.mark.parametrize("solver", ["auto", "covariance_eigh", "full", "arpack"])
def test_solvers_see_only_the_columns_in_use(solver):
    # A square matrix of this side would take 512 GiB.
    X, columns = hashed(2**18)
    wide, narrow = (PCA(3, svd_solver=solver).fit(Z) for Z in (X, X[:, columns].toarray()))
    assert np.count_nonzero(wide.components_.any(axis=0)) == len(columns)
    assert_allclose(wide.components_[:, columns], narrow.components_, atol=1e-7)
    assert_allclose(wide.transform(X), narrow.transform(X[:, columns]), atol=1e-7)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("count", [3, 25, 40])
def test_results_are_those_of_the_dense_table(count, scale):
    X, _ = hashed(600)
    new = sparse.vstack([X, sparse.random(20, 600, 0.01, random_state=0)], format="csr")
    model, dense = (PCA(count, scale=scale).fit(Z) for Z in (X, X.toarray()))
    assert_allclose(model.components_, dense.components_, atol=1e-8)
    for method in (model.transform, model.spe, model.row_cos2, model.hotelling_t2):
        assert_allclose(method(new), method(new.toarray()), rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("scale", [False, True])
def test_wide_batches_give_the_model_of_the_columns_in_use(scale):
    X, columns = hashed(2**15)
    model = IncrementalPCA(8, scale=scale).partial_fit(X[:8]).partial_fit(X[8:])
    narrow = IncrementalPCA(8, scale=scale).fit(X[:, columns].toarray())
    assert_allclose(model.components_[:, columns], narrow.components_, atol=1e-7)
    assert_allclose(model.var_[columns], narrow.var_)
    assert np.count_nonzero(model.var_) == len(columns)


def test_an_error_gives_the_column_of_the_whole_table():
    X, _ = hashed(600)
    model = PCA(2).fit(X)
    X.data[-1] = np.nan
    for method in (model.fit, model.transform, model.spe):
        with pytest.raises(ValueError, match=f"row 59, column {X.indices[-1]}"):
            method(X)


def test_a_share_of_the_variance_asks_for_few_wide_axes(monkeypatch):
    asked, kernel = [], _kernels.pca_fit

    def counted(X, weights, options, run):
        asked.append(options.components)
        return kernel(X, weights, options, run)

    monkeypatch.setattr(_kernels, "pca_fit", counted)
    X, columns = hashed(2**14, rows=500)
    assert PCA(0.5).fit(X).n_components_ == PCA(0.5).fit(X[:, columns].toarray()).n_components_
    assert asked[0] <= 32

"""A column that is constant but for rounding is constant, wherever columns are standardised."""

import dask.array
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import nube
from nube import PCA, IncrementalPCA, metrics
from nube.selection import CorrelationFilter, SequentialSelector, VarianceFilter

pytestmark = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def tables(dtype, columns=4, total=3e9):
    """Two tables whose last column is a total: added up from parts, and written out."""
    random = np.random.default_rng(0)
    clean = (random.normal(size=(120, columns)) + random.normal(size=(120, 1))).astype(dtype)
    clean[:, -1] = total
    noisy = clean.copy()
    noisy[:, -1] = (total * random.dirichlet(np.ones(9), 120)).astype(dtype).sum(axis=1)
    assert np.ptp(noisy[:, -1]) > 0
    return noisy, clean


def in_batches(X):
    return IncrementalPCA(2, scale=True).partial_fit(X[:50]).partial_fit(X[50:])


def solved_by(solver, container=np.asarray):
    return lambda X: PCA(2, scale=True, svd_solver=solver).fit(container(X))


FITS = {
    **{solver: solved_by(solver) for solver in ("covariance_eigh", "gram", "full", "arpack")},
    "sparse": solved_by("arpack", sparse.csr_array),
    "weighted": lambda X: PCA(2, scale=True).fit(X, sample_weight=np.arange(120) % 3),
    "batches": in_batches,
    "wide batches": in_batches,
    "dask": lambda X: nube.dask.PCA(2, scale=True).fit(dask.array.from_array(X, (50, -1))),
}


@pytest.mark.parametrize("name", FITS)
def test_pca_does_not_scale_it_up(name, dtype):
    noisy, clean = tables(dtype, 2050 if name == "wide batches" else 4)
    found, wanted = FITS[name](noisy), FITS[name](clean)
    assert found.scale_[-1] == 1
    assert_allclose(found.explained_variance_ratio_, wanted.explained_variance_ratio_, rtol=1e-6)
    assert_allclose(found.transform(noisy), wanted.transform(clean), atol=1e-4)
    assert_allclose(found.spe(noisy), wanted.spe(clean), rtol=1e-4)
    noisy[0, -1] *= 1.001
    assert found.spe(noisy)[0] > 1e12


def test_it_does_not_lower_the_average_of_kaisers_rule(dtype):
    X = tables(dtype, 3, total=1)[0]
    X[:, :2] = np.c_[np.tile([1.1, -1.1], 60), np.repeat([1, -1], 60)]
    assert PCA("kaiser").fit(X).n_components_ == 1


def test_the_selectors_take_it_for_constant(dtype):
    noisy, clean = tables(dtype)
    assert VarianceFilter().fit(noisy).dropped_ == {"x3": "every value is the same"}
    assert CorrelationFilter().fit(noisy[:, [0, 3, 3]]).dropped_ == {}
    found, wanted = (SequentialSelector(scale=True).fit(X).scores_ for X in (noisy, clean))
    assert found == pytest.approx(wanted)


@pytest.mark.parametrize("measure", [metrics.kmo, metrics.bartlett_sphericity])
def test_it_has_no_correlations(measure, dtype):
    with pytest.raises(ValueError, match="column 3 of X is constant"):
        measure(tables(dtype)[0])


def test_a_small_spread_far_from_the_origin_still_counts(dtype):
    X = tables(dtype)[1]
    X[:, -1] = 1 + 16 * np.finfo(dtype).eps * (np.arange(120) % 2)
    assert VarianceFilter().fit(X).dropped_ == {}
    for name in ("full", "batches"):
        assert FITS[name](X).scale_[-1] == pytest.approx(
            X[:, -1].std(ddof=1, dtype=float), abs=0, rel=0.01
        )

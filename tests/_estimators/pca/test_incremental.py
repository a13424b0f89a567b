"""Batches against one fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import decomposition

from nube import PCA, IncrementalPCA, _kernels
from nube._base.runtime import Run
from nube._estimators.pca.fit import Fit
from nube._estimators.pca.solve import Request, solve_moments
from nube._estimators.pca.spectrum import Sample

WIDE = 2100


def table(rows, columns, rank=4, noise=0.3):
    random = np.random.default_rng(0)
    factors = random.normal(size=(rows, rank)) * 0.8 ** np.arange(rank)
    # Sorted rows make the batches' means differ.
    factors[:, 0].sort()
    signal = factors @ random.normal(size=(rank, columns))
    return signal + noise * random.normal(size=(rows, columns)) + 5


def in_batches(model, X, edges, weights=None):
    for start, stop in zip([0, *edges], [*edges, X.shape[0]], strict=True):
        batch_weights = None if weights is None else weights[start:stop]
        model.partial_fit(X[start:stop], sample_weight=batch_weights)
    return model


@pytest.mark.parametrize("n_components", [None, 3, 0.8, "mle", "kaiser", "parallel"])
@pytest.mark.parametrize("options", [{}, {"scale": True, "whiten": True}])
def test_batches_equal_one_fit(n_components, options):
    X = table(120, 7)
    ours = in_batches(IncrementalPCA(n_components, **options), X, [7, 8, 50])
    whole = PCA(n_components, **options).fit(X)
    assert_allclose(ours.transform(X), whole.transform(X), atol=1e-10)
    assert_allclose(ours.explained_variance_ratio_, whole.explained_variance_ratio_)
    assert ours.noise_variance_ == pytest.approx(whole.noise_variance_)
    assert ours.spe_limit() == pytest.approx(whole.spe_limit())


def test_attributes_are_those_of_scikit_learn():
    X = table(60, 5)
    ours, theirs = IncrementalPCA().fit(X[:9]).fit(X), decomposition.IncrementalPCA().fit(X)
    for name in (name for name in vars(theirs) if name.endswith("_")):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-10, err_msg=name)


def test_float32_batches_far_from_the_origin():
    X = (table(300, 4) + 5e4).astype(np.float32)
    ours = in_batches(IncrementalPCA(), X, range(2, 300, 10))
    assert ours.components_.dtype == np.float32
    expected = np.linalg.eigvalsh(np.cov(X.T.astype(np.float64)))[::-1]
    assert_allclose(ours.explained_variance_, expected, rtol=1e-6)


@pytest.mark.parametrize("columns", [10, WIDE])
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("scale", [False, True])
def test_weighted_batches_of_low_rank_lose_nothing(columns, container, scale):
    X, weights = table(60, columns, noise=0), np.arange(60) % 3 + 0.5
    X[:, 1] = 2
    ours = in_batches(IncrementalPCA(2, scale=scale), container(X), [20, 21], weights)
    whole = PCA(2, scale=scale).fit(X, sample_weight=weights)
    assert_allclose(ours.transform(X), whole.transform(X), atol=1e-6)
    assert ours.noise_variance_ == pytest.approx(whole.noise_variance_)
    assert ours.n_samples_seen_ == 60


@pytest.mark.parametrize("scale", [False, True])
def test_the_truncated_update_stays_small_and_close(scale):
    X = table(200, WIDE, rank=30)
    ours = in_batches(IncrementalPCA(3, scale=scale), X, range(40, 200, 40))
    whole = PCA(3, scale=scale).fit(X)
    assert ours._moments is None and ours._sketch.loadings.shape == (16, WIDE)
    assert_allclose(ours.explained_variance_ratio_, whole.explained_variance_ratio_, rtol=1e-3)
    assert_allclose(ours.var_, X.var(axis=0))
    assert_allclose(ours.mean_, X.mean(axis=0))


def test_a_wide_table_needs_a_count():
    X = table(12, WIDE)
    assert in_batches(IncrementalPCA(), X, [5]).n_components_ == 5
    with pytest.raises(ValueError, match="must be a count"):
        IncrementalPCA(0.9).fit(X)


@pytest.mark.parametrize("columns", [6, WIDE])
def test_a_refused_batch_loses_nothing(columns):
    X = table(30, columns)
    spoilt = X[10:].copy()
    spoilt[2, 3] = np.nan
    model = IncrementalPCA(2).partial_fit(X[:10])
    with pytest.raises(ValueError, match=r"NaN.*row 2.*column 3"):
        model.partial_fit(spoilt)
    with pytest.raises(ValueError, match="features"):
        model.partial_fit(X[:, 1:])
    with pytest.raises(ValueError, match="weight"):
        model.partial_fit(X[10:], sample_weight=-1)
    expected = in_batches(IncrementalPCA(2), X, [10])
    assert_array_equal(model.partial_fit(X[10:]).transform(X), expected.transform(X))
    assert model.n_samples_seen_ == 30


def test_a_fit_can_be_made_from_moments_with_no_estimator():
    X, run = table(50, 6), Run()
    kept, rest = solve_moments(
        _kernels.moments(X, None, run), Sample.of(X, None), Request(0.9, scale=True), run
    )
    fit = Fit.of(kept, rest, rotate=True, whiten=False)
    expected = PCA(0.9, scale=True, rotation="varimax").fit_transform(X)
    assert_allclose(fit.project(X, fit.to_scores, run), expected, atol=1e-9)
    assert fit.weight == 50


@pytest.mark.parametrize("change", [{"n_components": 3}, {"n_components": 30}, {"scale": True}])
def test_a_truncated_update_cannot_be_asked_for_what_it_forgot(change):
    X = table(80, WIDE)
    model = IncrementalPCA(2).partial_fit(X[:40]).set_params(**change)
    with pytest.raises(ValueError, match=f"{next(iter(change))} cannot .* between batches"):
        model.partial_fit(X[40:])
    assert model.n_samples_seen_ == 40
    assert model.set_params(n_components=1, scale=False).partial_fit(X[40:]).n_components_ == 1


def test_more_components_can_be_had_while_nothing_is_forgotten():
    X = table(80, WIDE)
    model = IncrementalPCA(2).partial_fit(X[:12]).set_params(n_components=30).partial_fit(X[12:])
    assert_allclose(model.explained_variance_, PCA(30).fit(X).explained_variance_)


@pytest.mark.parametrize("total", [0.5, 1, 1 + 1e-15, 1 + 1e-7, 1.01, 1.5])
@pytest.mark.parametrize(
    ("kind", "columns"), [(PCA, 5), (IncrementalPCA, 5), (IncrementalPCA, WIDE)]
)
def test_weights_must_add_up_to_two_rows(kind, columns, total):
    with pytest.raises(ValueError, match="scale relative weights"):
        kind(1).fit(table(16, columns), sample_weight=np.full(16, total / 16))

"""Likelihoods and the limits for outliers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import decomposition

from nube import PCA, IncrementalPCA


def normal_rows(rows, columns, seed=0):
    deviations = np.concatenate([[9, 6], np.arange(1, columns - 1) ** -0.5])
    turn = stats.ortho_group.rvs(columns, random_state=0)
    return np.random.default_rng(seed).normal(size=(rows, columns)) * deviations @ turn + 3


@pytest.mark.parametrize("count", [1, 3, 6])
@pytest.mark.parametrize("options", [{}, {"whiten": True}, {"rotation": "varimax"}])
def test_density_is_that_of_plain_scikit_learn(count, options):
    X = normal_rows(40, 6)
    ours, theirs = PCA(count, **options).fit(X), decomposition.PCA(count).fit(X)
    assert_allclose(ours.get_covariance(), theirs.get_covariance(), atol=1e-11)
    assert_allclose(ours.get_precision(), theirs.get_precision(), atol=1e-11)
    assert_allclose(ours.score_samples(X), theirs.score_samples(X))
    assert ours.score(X) == pytest.approx(theirs.score(X))


@pytest.mark.parametrize("count", [2, 5])
def test_a_scaled_model_is_a_density_in_the_original_units(count):
    X = normal_rows(40, 5) * [1, 10, 0.1, 5, 2]
    pca = PCA(count, scale=True).fit(X)
    covariance = pca.get_covariance()
    assert np.sum(covariance.diagonal() / X.var(axis=0, ddof=1)) == pytest.approx(5)
    assert_allclose(pca.get_precision() @ covariance, np.eye(5), atol=1e-9)
    assert_allclose(
        pca.score_samples(X), stats.multivariate_normal(X.mean(0), covariance).logpdf(X)
    )


@pytest.mark.parametrize("count", [3, 4])
def test_a_singular_model_has_no_density(count):
    X = normal_rows(30, 3)
    X = np.column_stack([X, X.sum(axis=1)])
    pca = PCA(count).fit(X)
    assert_allclose(pca.get_covariance(), np.cov(X.T), atol=1e-10)
    with pytest.raises(ValueError, match="only 3 of 4 directions"):
        pca.score(X)


@pytest.mark.parametrize(
    ("model", "columns"),
    [(PCA(2), 8), (PCA(2), 150), (PCA(2, scale=True), 150), (IncrementalPCA(2), 150)],
)
def test_limits_pass_the_stated_share_of_new_rows(model, columns):
    model.fit(normal_rows(20_000, columns))
    new = normal_rows(20_000, columns, seed=1)
    for confidence in (0.9, 0.95, 0.99):
        t2 = np.mean(model.hotelling_t2(new) <= model.hotelling_t2_limit(confidence))
        spe = np.mean(model.spe(new) <= model.spe_limit(confidence))
        assert (t2, spe) == pytest.approx((confidence, confidence), abs=0.012)
    assert 0.006 < 1 - spe < 0.016


@pytest.mark.parametrize("kind", [PCA, IncrementalPCA])
def test_limits_follow_their_formulas(kind):
    X = normal_rows(25, 6)
    model, rest = kind(2).fit(X), np.linalg.eigvalsh(np.cov(X.T))[:-2]
    expected = 2 * (25**2 - 1) / (25 * 23) * stats.f.ppf(0.99, 2, 23)
    assert model.hotelling_t2_limit(0.99) == pytest.approx(expected)
    deviation = np.sqrt(2 * rest @ rest)
    matched = stats.pearson3(8 * np.sum(rest**3) / deviation**3, rest.sum(), deviation)
    assert model.spe_limit() == pytest.approx(matched.ppf(0.95))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", [PCA, IncrementalPCA])
@pytest.mark.parametrize("count", [3, 4])
def test_with_nothing_left_out_only_a_real_departure_passes_the_limit(dtype, kind, count):
    X = normal_rows(60, 3)
    X = np.column_stack([X, X @ [0.3, 0.1, 0.7], X @ [1.1, -0.2, 0.4]]).astype(dtype)
    model = kind(count).fit(X)
    assert (model.spe(X) <= model.spe_limit()).all()
    assert (model.spe(X + np.eye(5, dtype=dtype)[4] * 0.1) > model.spe_limit()).all()


@pytest.mark.parametrize("confidence", [0, 1, 95, "high"])
def test_confidence_is_a_probability(confidence):
    pca = PCA(2).fit(normal_rows(10, 4))
    for limit in (pca.spe_limit, pca.hotelling_t2_limit):
        with pytest.raises(ValueError, match="confidence"):
            limit(confidence)


@pytest.mark.parametrize(("count", "columns"), [(3, 40), (4, 31), (4, 32), (9, 77)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_errors_of_rows_near_the_plane_keep_their_digits_in_any_batch(count, columns, order):
    pca = PCA(count).fit(normal_rows(200, columns))
    random = np.random.default_rng(1)
    off = random.normal(size=(53, columns)) * 1e-6
    off -= off @ pca.components_.T @ pca.components_
    X = (pca.inverse_transform(random.normal(size=(53, count))) + off).copy(order)
    assert_allclose(pca.spe(X), (off**2).sum(axis=1), rtol=1e-7)
    assert (pca.spe(X[50:]) == pca.spe(X)[50:]).all()

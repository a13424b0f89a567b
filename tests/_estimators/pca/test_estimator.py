"""Fitting and transforming, against NumPy's SVD and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import decomposition

from nube import PCA

SOLVERS = ["auto", "covariance_eigh", "gram", "full", "arpack", "randomized"]


def cloud(rows, columns, seed=0):
    """Correlated columns whose variances fall away."""
    random = np.random.default_rng(seed)
    mixing = random.normal(size=(columns, columns)) * 0.8 ** np.arange(columns)[:, None]
    return random.normal(size=(rows, columns)) @ mixing + random.normal(size=columns)


def variances(X):
    X = np.asarray(X, dtype=np.float64)
    return np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2 / (len(X) - 1)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("shape", [(80, 12), (15, 40), (1500, 160)])
@pytest.mark.parametrize("whiten", [False, True])
def test_matches_scikit_learn(solver, shape, whiten):
    X = cloud(*shape)
    ours = PCA(4, svd_solver=solver, whiten=whiten)
    theirs = decomposition.PCA(4, svd_solver="full", whiten=whiten).fit(X)
    scores = ours.fit_transform(X)
    assert_allclose(scores, theirs.transform(X), atol=1e-6)
    assert_allclose(ours.components_, theirs.components_, atol=1e-7)
    assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-6)
    for name in ("explained_variance_", "explained_variance_ratio_", "singular_values_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-10)
    assert_allclose(ours.mean_, theirs.mean_, atol=1e-12)
    assert ours.noise_variance_ == pytest.approx(theirs.noise_variance_, rel=1e-9)
    assert (ours.n_components_, ours.n_samples_, ours.scale_) == (4, shape[0], None)


@pytest.mark.parametrize("solver", ["auto", "covariance_eigh", "full", "arpack"])
@pytest.mark.parametrize("scale", [False, True])
def test_sparse_equals_dense(solver, scale):
    X = sparse.random(200, 30, density=0.2, random_state=0, format="csc")
    ours, dense = PCA(3, svd_solver=solver, scale=scale).fit(X), PCA(3, scale=scale)
    assert_allclose(ours.transform(X), dense.fit_transform(X.toarray()), atol=1e-6)
    assert_allclose(ours.spe(X), dense.spe(X.toarray()), atol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("scale", [False, True])
def test_weights_are_repeats(solver, scale):
    X, weights = cloud(40, 6), np.arange(40) % 4
    weighted = PCA(3, svd_solver=solver, scale=scale).fit(X, sample_weight=weights)
    repeated = PCA(3, scale=scale).fit(X.repeat(weights, axis=0))
    assert_allclose(weighted.transform(X), repeated.transform(X), atol=1e-7)
    assert_allclose(weighted.singular_values_, repeated.singular_values_)
    assert weighted.score(X) == pytest.approx(repeated.score(X))
    assert weighted.hotelling_t2_limit() == pytest.approx(repeated.hotelling_t2_limit())


def test_fractional_weights_divide_by_their_total_less_one():
    X, weights = cloud(30, 4), np.linspace(0.1, 0.9, 30)
    centred = X - np.average(X, axis=0, weights=weights)
    expected = centred.T * weights @ centred / (weights.sum() - 1)
    assert_allclose(PCA().fit(X, sample_weight=weights).get_covariance(), expected)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("dtype", "origin"), [(np.float32, 5e4), (np.float64, 1e9)])
def test_origin_does_not_matter(solver, dtype, origin):
    near = np.random.default_rng(1).integers(-9, 10, size=(41, 3)) * [3.0, 2, 1]
    far = (near + origin).astype(dtype)
    pca = PCA(svd_solver=solver, whiten=True).fit(far)
    assert_allclose(pca.explained_variance_, variances(near), rtol=1e-6)
    assert_allclose(pca.transform(far), PCA(whiten=True).fit_transform(near), atol=1e-5)


@pytest.mark.parametrize(
    ("dtype", "unit"), [("f4", 1e-9), ("f4", 1e15), ("f8", 1e-100), ("f8", 1e100)]
)
@pytest.mark.parametrize("rotation", [None, "varimax"])
def test_unit_does_not_matter(dtype, unit, rotation):
    X = cloud(50, 5)
    changed = (X * unit).astype(dtype)
    plain, other = (PCA(2, whiten=True, rotation=rotation).fit(table) for table in (X, changed))
    assert_allclose(other.transform(changed), plain.transform(X), atol=1e-4)
    assert_allclose(other.row_cos2(changed), plain.row_cos2(X), atol=1e-4)
    assert other.spe_limit() / unit**2 == pytest.approx(plain.spe_limit(), rel=1e-4)
    assert other.score(changed) + 5 * np.log(unit) == pytest.approx(plain.score(X), rel=1e-4)


@pytest.mark.parametrize(
    ("dtype", "unit"), [("f4", 1e20), ("f4", 1e-25), ("f8", 1e200), ("f8", 1e-200)]
)
def test_a_variance_out_of_range_is_refused_unless_scaled(dtype, unit):
    X = cloud(30, 3)
    changed = (X * unit).astype(dtype)
    with pytest.raises(ValueError, match="cannot hold"):
        PCA(2).fit(changed)
    scaled = PCA(2, scale=True)
    assert_allclose(scaled.fit_transform(changed), scaled.fit_transform(X), atol=1e-5)


def test_float32_stays_float32():
    X = cloud(30, 4).astype(np.float32)
    pca = PCA(2, scale=True).fit(X)
    arrays = [value for name, value in vars(pca).items() if name.endswith("_") and np.ndim(value)]
    arrays += [pca.loadings_, pca.column_cos2_, pca.inverse_transform(pca.transform(X))]
    assert {array.dtype for array in arrays} == {X.dtype}
    assert pca.transform(X.astype(np.float64)).dtype == np.float64


def test_float32_means_hold_over_many_rows():
    X = np.resize(np.float32([[300, 71], [304, 73]]), (400_000, 2))
    assert_array_equal(PCA(1).fit(X).mean_, [302, 72])


@pytest.mark.parametrize("rows", [100, 20_000])
def test_small_variances_survive_beside_a_huge_one(rows):
    X = np.random.default_rng(2).normal(size=(rows, 40)) * ([1e9] + [1] * 39)
    assert PCA(1).fit(X).noise_variance_ == pytest.approx(variances(X)[1:].mean(), rel=1e-6)
    assert_allclose(PCA(5).fit(X).explained_variance_, variances(X)[:5], rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("origin", [0, 10, 1e4])
@pytest.mark.parametrize("rotation", [None, "varimax"])
def test_whitening_leaves_null_components_at_zero(dtype, origin, rotation):
    X = (cloud(70, 2) @ np.random.default_rng(3).normal(size=(2, 5)) + origin).astype(dtype)
    scores = PCA(whiten=True, rotation=rotation).fit_transform(X)
    assert_allclose(scores.var(axis=0, ddof=1), [1, 1, 0, 0, 0], atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"whiten": True}, {"scale": True, "rotation": "varimax"}])
def test_all_components_give_the_table_back(options):
    X = cloud(25, 5)
    pca = PCA(**options)
    scores = pca.fit_transform(X)
    assert_allclose(pca.inverse_transform(scores), X, atol=1e-12)
    assert_allclose(pca.transform(X[3:4]), scores[3:4], atol=1e-12)


@pytest.mark.parametrize("scale", [False, True])
def test_constant_columns_take_no_part(scale):
    X = np.column_stack([np.full(9, 0.1), np.arange(9.0), np.full(9, -1e30)])
    pca = PCA(1, scale=scale).fit(X)
    assert_array_equal(pca.components_, [[0, 1, 0]])
    assert_allclose(pca.column_correlations_, [[0], [1], [0]])
    assert_allclose(pca.explained_variance_ratio_, [1])


@pytest.mark.parametrize("n_components", [2, 0.5, "mle", "kaiser", "parallel"])
def test_a_constant_table_explains_nothing(n_components):
    X = np.full((6, 3), 4.0)
    pca = PCA(n_components, whiten=True, rotation="varimax").fit(X)
    assert pca.n_components_ >= 1
    assert not pca.explained_variance_ratio_.any()
    assert not pca.transform(X).any()
    assert pca.formula(0) == "RC1 = 0"


def test_no_components_leaves_only_noise():
    X = cloud(20, 3)
    pca = PCA(0).fit(X)
    assert_allclose(pca.inverse_transform(pca.transform(X)), np.tile(X.mean(axis=0), (20, 1)))
    assert_allclose(pca.get_covariance(), np.eye(3) * variances(X).mean())


def test_layout_and_threads_change_nothing_and_input_is_only_read():
    X = cloud(3000, 120)
    X.flags.writeable = False
    expected = PCA(5, n_jobs=1).fit(X)
    other = PCA(5, n_jobs=3, copy=False).fit(X)
    assert_array_equal(other.transform(X), expected.transform(X))
    assert other.spe_limit() == expected.spe_limit()
    for same in (np.asfortranarray(X), X.repeat(2, axis=1)[:, ::2]):
        assert_allclose(PCA(5).fit_transform(same), expected.transform(X), atol=1e-9)


@pytest.mark.parametrize(
    "argument",
    [
        {"n_components": 5},
        {"n_components": -1},
        {"n_components": 1.0},
        {"n_components": "elbow"},
        {"svd_solver": "lapack"},
        {"whiten": "yes"},
        {"scale": None},
        {"rotation": "promax"},
        {"tol": -1},
        {"iterated_power": "many"},
        {"n_oversamples": 0},
        {"power_iteration_normalizer": "SVD"},
        {"n_jobs": 0},
    ],
)
def test_a_bad_argument_is_named(argument):
    with pytest.raises(ValueError, match=next(iter(argument))):
        PCA(**argument).fit(cloud(10, 4))


@pytest.mark.parametrize("weights", [[1, -1, 1], [0, 0, 0], [1, np.nan, 1], [1, 1], [0.2] * 3])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        PCA(1).fit(cloud(3, 2), sample_weight=weights)


def test_one_row_is_refused():
    with pytest.raises(ValueError, match="1 sample"):
        PCA().fit([[1.0, 2.0]])


@pytest.mark.parametrize("gap", [np.nan, pd.NA, None])
def test_a_gap_is_named_with_a_remedy_and_the_earlier_fit_survives(gap):
    good = pd.DataFrame(cloud(8, 2), columns=["depth", "width"])
    bad = good.astype(object)
    bad.loc[5, "width"] = gap
    pca = PCA(1).fit(good)
    before = pca.transform(good)
    for call in (pca.fit, pca.fit_transform, pca.transform, pca.spe, pca.hotelling_t2):
        with pytest.raises(ValueError, match=r"NaN.*'width'.*SimpleImputer"):
            call(bad)
    assert_array_equal(pca.transform(good), before)


def test_scores_of_the_wrong_width_are_refused():
    with pytest.raises(ValueError, match="3 columns, but there are 2 components"):
        PCA(2).fit(cloud(9, 3)).inverse_transform(np.ones((1, 3)))


def largely_zeros(dtype):
    """Counts with one column far from the origin, and one of a much larger unit."""
    X = np.random.default_rng(0).poisson(0.3, (400, 230)).astype(dtype)
    X[:, 3] += 1 / np.sqrt(np.finfo(dtype).eps)
    X[:, 7] *= 100
    return X


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("scale", [False, True])
def test_many_scores_of_a_dense_table_of_counts(dtype, order, scale):
    X = largely_zeros(dtype).copy(order)
    exact = X.astype(np.float64)
    pca = PCA(200, scale=scale).fit(exact)
    matrix = pca.components_.T / (pca.scale_[:, None] if scale else 1)
    centred = exact - pca.mean_
    rounding = 20 * np.finfo(dtype).eps * (np.abs(centred) @ np.abs(matrix))
    assert (np.abs(pca.transform(X) - centred @ matrix) <= rounding).all()


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_bad_value_among_zeros_is_found(value, name):
    X = largely_zeros(np.float64)
    pca = PCA(200).fit(X)
    X[123, 229] = value
    with pytest.raises(ValueError, match=name) as caught:
        pca.transform(X)
    assert "123" in str(caught.value)

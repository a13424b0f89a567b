"""The read-outs, against R's values for USArrests and against their definitions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nube import PCA

DATA = Path(__file__).parents[2] / "data"
R = json.loads((DATA / "usarrests.json").read_text())
ARRESTS = pd.read_csv(DATA / "usarrests.csv", index_col="state")


def assert_same_up_to_sign(ours, theirs, atol=1e-10):
    assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=atol, rtol=0)


@pytest.mark.parametrize("solver", ["auto", "covariance_eigh", "gram", "full", "arpack"])
@pytest.mark.parametrize("scale", [False, True])
def test_prcomp(solver, scale):
    expected = R["prcomp_scaled" if scale else "prcomp_unscaled"]
    pca = PCA(scale=scale, svd_solver=solver).fit(ARRESTS)
    assert_allclose(np.sqrt(pca.explained_variance_), expected["sdev"], rtol=1e-10)
    assert_same_up_to_sign(pca.components_.T, expected["rotation"])
    assert_same_up_to_sign(pca.transform(ARRESTS)[:5], expected["scores_first5"])


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("whiten", [False, True])
def test_factominer(count, whiten):
    pca = PCA(count, scale=True, whiten=whiten).fit(ARRESTS)
    expected = {name: np.array(value)[:, :count] for name, value in R["factominer"].items()}
    assert_same_up_to_sign(pca.loadings_, expected["var_coord"])
    assert_same_up_to_sign(pca.column_correlations_, expected["var_cor"])
    assert_allclose(pca.column_cos2_, expected["var_cos2"], atol=1e-10)
    assert_allclose(pca.column_contributions_, expected["var_contrib"], atol=1e-10)
    assert_allclose(pca.row_cos2(ARRESTS[:5]), expected["ind_cos2_first5"], atol=1e-10)
    assert_allclose(pca.row_contributions(ARRESTS[:5]), expected["ind_contrib_first5"], atol=1e-10)
    table = pd.DataFrame(pca.summary().eigenvalues).drop(columns="deviation")
    assert_allclose(table, R["factominer"]["eig"][:count], atol=1e-10)


@pytest.mark.parametrize("rotation", [None, "varimax"])
def test_outlier_statistics(rotation):
    pca = PCA(2, scale=True, rotation=rotation).fit(ARRESTS)
    assert_allclose(pca.hotelling_t2(ARRESTS[:5]), R["outliers"]["t2_first5"], atol=1e-10)
    assert_allclose(pca.spe(ARRESTS[:5]), R["outliers"]["spe_first5"], atol=1e-10)


def test_varimax():
    pca = PCA(2, scale=True, rotation="varimax").fit(ARRESTS)
    assert_same_up_to_sign(pca.loadings_, R["varimax"]["loadings"], atol=1e-6)


def test_varimax_leaves_the_saddle_that_two_scaled_columns_start_on():
    X = ARRESTS[["Murder", "UrbanPop"]]
    half = np.arcsin(X.corr().iloc[0, 1]) / 2
    loadings = PCA(scale=True, rotation="varimax").fit(X).loadings_
    assert_allclose(np.sort(loadings), [[np.sin(half), np.cos(half)]] * 2, atol=1e-10)


def test_varimax_separates_groups_of_columns():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 7)).repeat(3, axis=1) + 0.3 * random.normal(size=(500, 21))
    strong = PCA(7, scale=True, rotation="varimax").fit(X).loadings_ > 0.9
    assert np.array_equal(strong @ strong.T, np.kron(np.eye(7), np.ones((3, 3))))


@pytest.mark.parametrize("rotation", [None, "varimax"])
@pytest.mark.parametrize("scale", [False, True])
def test_read_outs_describe_the_scores(rotation, scale):
    pca, plain = PCA(3, scale=scale, rotation=rotation), PCA(3, scale=scale)
    scores = pca.fit_transform(ARRESTS)
    assert_allclose(np.cov(scores.T), np.diag(pca.explained_variance_), atol=1e-9)
    assert_allclose(pca.column_correlations_, np.corrcoef(ARRESTS.T, scores.T)[:4, 4:], atol=1e-12)
    assert_allclose(np.linalg.norm(pca.components_, axis=1), 1)
    assert_allclose(pca.row_contributions(ARRESTS), 100 * scores**2 / (scores**2).sum(axis=0))
    assert (np.diff(pca.explained_variance_) < 0).all()
    expected = plain.inverse_transform(plain.fit_transform(ARRESTS))
    assert_allclose(pca.inverse_transform(scores), expected)


def test_a_row_at_the_centre_has_no_cosines():
    assert not PCA().fit([[0, 1], [2, 5], [4, 0]]).row_cos2([[2, 2]]).round(12).any()


@pytest.mark.parametrize("rotation", [None, "varimax"])
def test_svd(rotation):
    U, D, Vt = PCA(2, scale=True, whiten=True, rotation=rotation).fit(ARRESTS).svd(ARRESTS)
    left, values, right = np.linalg.svd((ARRESTS - ARRESTS.mean()) / ARRESTS.std())
    assert_allclose(U.T @ U, np.eye(2), atol=1e-12)
    assert_allclose(D, values[:2])
    assert_allclose(U * D @ Vt, left[:, :2] * values[:2] @ right[:2], atol=1e-12)


def test_a_case_worked_by_hand():
    factor = np.linalg.cholesky([[16.67, 2.05], [2.05, 0.26]])
    rows = np.vstack([factor.T, -factor.T]) * np.sqrt(1.5) + [15.67, 6.26]
    pca = PCA().fit(pd.DataFrame(rows, columns=["gravity", "dilation"]))
    assert pca.explained_variance_[0] == pytest.approx(16.92, abs=0.005)
    assert pca.explained_variance_ratio_[0] > 0.999
    row = pd.DataFrame({"gravity": [15.67 + 6.33], "dilation": [6.26 + 0.74]})
    assert pca.transform(row)[0, 0] == pytest.approx(6.37, abs=0.005)
    assert pca.formula(0) == "PC1 = 0.99·(gravity - 15.67) + 0.12·(dilation - 6.26)"
    assert pca.formula(1) == "PC2 = -0.12·(gravity - 15.67) + 0.99·(dilation - 6.26)"


@pytest.mark.parametrize("unit", [1e-9, -1, 1e20])
@pytest.mark.parametrize("options", [{}, {"whiten": True}, {"scale": True, "rotation": "varimax"}])
@pytest.mark.parametrize("digits", [2, 8])
def test_a_formula_gives_the_score(unit, options, digits):
    X = (ARRESTS + 1000).assign(Constant=3.0) * unit
    pca = PCA(2, **options).fit(X)
    expression = pca.formula(1, digits=digits).split(" = ")[1].replace("·", "*")
    scores = pca.transform(X)[:, 1]
    assert "Constant" not in expression
    assert_allclose(X.eval(expression), scores, atol=10.0 ** (1 - digits) * scores.std())


@pytest.mark.parametrize("i", [-1, 2, 0.5])
def test_a_formula_needs_a_component(i):
    with pytest.raises(ValueError, match=r"^i "):
        PCA(2).fit(ARRESTS).formula(i)


def test_summary_has_names():
    summary = PCA(2, scale=True).fit(ARRESTS).summary()
    assert summary.contributions["PC2"]["UrbanPop"] == pytest.approx(
        R["factominer"]["var_contrib"][2][1]
    )
    lines = [line.split() for line in str(summary).splitlines()]
    assert ["PC1", "2.480", "1.575", "62.01", "62.01"] in lines
    assert ["Murder", "0.844", "-0.416"] in lines


def test_a_long_summary_says_that_it_prints_in_part():
    summary = PCA(10).fit(np.random.default_rng(1).normal(size=(20, 50))).summary()
    assert "(the first 40 x 8 of 50 x 10)" in str(summary)
    assert "x49" in summary.loadings["PC10"]

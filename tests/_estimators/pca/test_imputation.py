import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

import nube
from nube import PCA

ARRESTS = Path(__file__).parents[2] / "data" / "usarrests.csv"


def with_gaps(rows=200, seed=0):
    """Return two factors and a little noise in eight columns, and the same with gaps."""
    random = np.random.default_rng(seed)
    mixing = np.random.default_rng(9).normal(size=(2, 8))
    whole = 10 + random.normal(size=(rows, 2)) @ mixing + 0.1 * random.normal(size=(rows, 8))
    return whole, np.where(random.random(whole.shape) < 0.15, np.nan, whole)


@parametrize_with_checks([PCA(missing="impute")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("case", "count", "scale"), [("scaled_2", 2, True), ("unscaled_1", 1, False)]
)
def test_the_filled_values_match_missmda(factominer, case, count, scale):
    cells = pd.read_csv(ARRESTS, index_col="state").to_numpy(float).ravel("F").copy()
    cells[2::7] = np.nan
    X = cells.reshape(50, 4, order="F")
    filled = PCA(count, scale=scale, missing="impute").fit(X).impute(X)
    assert_allclose(filled.ravel("F")[2::7], factominer["imputed"][case], rtol=1e-5)


@pytest.mark.parametrize("count", [2, None, 0.95, "kaiser", 8])
def test_new_rows_are_filled_far_better_than_by_means(count):
    model = PCA(count, missing="impute").fit(with_gaps()[1])
    whole, X = with_gaps(seed=1)
    gaps, before = np.isnan(X), X.copy()
    filled = model.impute(X)
    assert_array_equal(X, before)
    assert_array_equal(filled[~gaps], X[~gaps])
    assert np.std((filled - whole)[gaps]) < 0.25 * np.std((model.mean_ - whole)[gaps])


def test_the_model_is_the_pca_of_the_filled_table_in_every_method():
    X = with_gaps()[1]
    model = PCA(2, scale=True, rotation="varimax", missing="impute")
    scores, filled = model.fit_transform(X), model.impute(X)
    plain = PCA(2, scale=True, rotation="varimax").fit(filled)
    assert_allclose(scores, plain.transform(filled), atol=1e-10)
    for method in ("transform", "spe", "hotelling_t2", "row_cos2", "score_samples"):
        assert_allclose(getattr(model, method)(X), getattr(plain, method)(filled), atol=1e-9)


def test_a_whole_table_gives_plain_pca_and_still_fills_new_rows():
    whole, X = with_gaps()
    model = PCA(2, missing="impute").fit(whole)
    assert_array_equal(model.components_, PCA(2).fit(whole).components_)
    assert abs(model.impute(X) - whole).mean() < 0.03
    assert_allclose(model.impute(np.full((1, 8), np.nan))[0], whole.mean(axis=0))


def test_weights_act_as_repeats_and_float32_stays():
    X, weights = with_gaps(60)[1], np.arange(60) % 3
    weighted = PCA(2, missing="impute").fit(X, sample_weight=weights)
    repeated = PCA(2, missing="impute").fit(X.repeat(weights, axis=0))
    assert_allclose(weighted.impute(X), repeated.impute(X), atol=1e-5)
    narrow = PCA(2, missing="impute").fit(np.float32(X))
    assert narrow.impute(np.float32(X)).dtype == narrow.components_.dtype == np.float32


def test_a_saved_model_fills_alike_and_a_refit_forgets():
    whole, X = with_gaps()
    model, file = PCA(2, missing="impute").fit(X), io.BytesIO()
    nube.save(model, file)
    assert_array_equal(nube.load(io.BytesIO(file.getvalue())).impute(X), model.impute(X))
    with pytest.raises(ValueError, match="missing='impute'"):
        model.set_params(missing="error").fit(whole).impute(X)


def test_what_cannot_be_filled_is_named():
    frame = pd.DataFrame(with_gaps()[1], columns=list("abcdefgh"))
    model = PCA(2, missing="impute")
    with pytest.raises(ValueError, match="'c' of X has no values"):
        model.fit(frame.assign(c=np.nan))
    for method in (model.fit(frame).impute, model.fit):
        with pytest.raises(ValueError, match=r"infinity.*'c'"):
            method(frame.assign(c=np.inf))
    with pytest.raises(ValueError, match="only dense"):
        model.fit(sparse.csr_array(frame))
    with pytest.raises(ValueError, match="missing must be"):
        PCA(missing="mean").fit(frame)


def test_onnx_refuses_a_model_whose_graph_would_not_fill():
    pytest.importorskip("skl2onnx")
    whole, X = with_gaps()
    with pytest.raises(TypeError, match="fills gaps"):
        nube.onnx.to_onnx(PCA(2, missing="impute").fit(X), whole)

"""Both estimators as scikit-learn sees them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from nube import PCA, IncrementalPCA

both = pytest.mark.parametrize("kind", [PCA, IncrementalPCA])


@estimator_checks.parametrize_with_checks([PCA(), IncrementalPCA(), PCA(scale=True, whiten=True)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@both
@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_data_frame_checks(kind, check):
    check(kind.__name__, kind(2))


@both
def test_a_search_over_a_pipeline(kind):
    X, y = load_iris(return_X_y=True)
    name = f"{kind.__name__.lower()}__n_components"
    pipeline = make_pipeline(kind(scale=True), LogisticRegression())
    search = GridSearchCV(pipeline, {name: [1, 3]}, cv=3).fit(X, y)
    assert search.best_params_ == {name: 3}
    assert search.best_score_ > 0.9


@both
def test_copies_give_the_same_answers(kind):
    X = load_iris(as_frame=True).data
    model = kind(2, scale=True, rotation="varimax").set_output(transform="pandas").fit(X)
    for copy in (pickle.loads(pickle.dumps(model)), clone(model).fit(X)):
        pd.testing.assert_frame_equal(copy.transform(X), model.transform(X))
        assert copy.summary() == model.summary()
    assert_array_equal(model.transform(X).columns, [f"{kind.__name__.lower()}{i}" for i in (0, 1)])
    assert_allclose(model.hotelling_t2(X).sum(), 2 * 149)


@both
def test_read_outs_need_a_fit(kind):
    model = kind()
    for name in ("loadings_", "column_correlations_", "column_cos2_", "column_contributions_"):
        with pytest.raises(NotFittedError):
            getattr(model, name)
    for name in ("summary", "formula", "spe_limit", "hotelling_t2_limit", "get_precision"):
        with pytest.raises(NotFittedError):
            getattr(model, name)()
    for name in ("spe", "hotelling_t2", "row_cos2", "row_contributions", "svd", "score"):
        with pytest.raises(NotFittedError):
            getattr(model, name)(np.ones((2, 2)))


@both
def test_nothing_is_printed(kind, capfd):
    X = np.random.default_rng(0).normal(size=(50, 4))
    kind(2).fit(X).transform(X)
    assert capfd.readouterr() == ("", "")


def test_verbose_shows_progress(capsys):
    PCA(2, verbose=1).fit(np.random.default_rng(0).normal(size=(20_000, 300)))
    assert "2/2" in capsys.readouterr().err

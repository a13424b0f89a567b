import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from nube.selection import CorrelationFilter, MissingFilter, VarianceFilter

nan = np.nan
TABLE = {
    "gappy": [nan, nan, nan, 1.0, 2.0],
    "height": [1.0, 2.0, 4.0, 8.0, 9.0],
    "flat": [0.1, 0.1, nan, 0.1, 0.1],
    "depth": [-2.0, -4.0, -8.0, -16.0, -18.0],
    "other": [3.0, -1.0, 2.0, 5.0, -2.0],
}


@parametrize_with_checks([MissingFilter(), VarianceFilter(), CorrelationFilter()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("library", "frame"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_a_pipeline_keeps_names_and_gives_reasons(library, frame):
    pipeline = make_pipeline(MissingFilter(), VarianceFilter(), CorrelationFilter())
    kept = pipeline.set_output(transform=library).fit_transform(frame(TABLE))
    assert list(kept.columns) == list(pipeline.get_feature_names_out()) == ["height", "other"]
    assert [step.dropped_ for step in pipeline] == [
        {"gappy": "3 of 5 values are missing, more than 50%"},
        {"flat": "every value is the same"},
        {"depth": "its correlation with height is -1.000"},
    ]


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("missing", range(11))
def test_a_share_of_gaps_at_the_threshold_stays(container, missing):
    X = np.where(np.tri(10, 11, dtype=bool), 0.0, nan)
    selector = MissingFilter(missing / 10).fit(container(X))
    assert_array_equal(selector.get_support(), np.arange(11) <= missing)


def test_variances_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    X = random.normal(size=(50, 9)) * np.linspace(0.1, 2, 9)
    X[random.random(X.shape) < 0.2] = nan
    ours, theirs = VarianceFilter(0.7).fit(X), VarianceThreshold(0.7).fit(X)
    assert_allclose(ours.variances_, theirs.variances_)
    assert_array_equal(ours.transform(X), theirs.transform(X))
    assert ours.dropped_["x0"] == f"its variance, {np.nanvar(X[:, 0]):.3g}, is not above 0.7"


def test_only_constant_and_empty_columns_go_by_default():
    X = [[1e-200, 1e200, 1e9, 0.3, nan, 1], [2e-200, 2e200, 1e9 + 1, 0.3, nan, nan]]
    assert VarianceFilter().fit(X).dropped_ == {
        "x3": "every value is the same",
        "x4": "every value is missing",
        "x5": "every value is the same",
    }


def test_a_variance_at_the_threshold_goes():
    assert list(VarianceFilter(2).fit([[0, 0], [0, 0], [3, 4]]).dropped_) == ["x0"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_correlation_rule_against_pandas(seed, gaps):
    random = np.random.default_rng(seed)
    X = random.normal(size=(80, 3)) @ random.normal(size=(3, 20)) + 1e6
    frame = pd.DataFrame(np.where(random.random(X.shape) < gaps, nan, X))
    strengths, kept = frame.corr().abs(), []
    for column in frame.isna().sum().sort_values(kind="stable").index:
        if not (strengths.loc[column, kept] >= 0.8).any():
            kept.append(column)
    assert_array_equal(CorrelationFilter(0.8).fit(frame).get_support(indices=True), sorted(kept))


def test_a_threshold_of_one_drops_exact_copies_only():
    x, noise = np.random.default_rng(1).normal(size=(2, 99))
    X = np.column_stack([x, 0.3 - 1.7 * x, x + 1e-3 * noise, np.ones(99)])
    assert list(CorrelationFilter(1).fit(X).dropped_) == ["x1"]


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_two_shared_rows_prove_nothing(container):
    X = container([[1, nan], [5, nan], [2, 7], [3, 9], [nan, 0], [nan, 4]])
    assert not CorrelationFilter().fit(X).dropped_
    assert list(CorrelationFilter(min_periods=2).fit(X).dropped_) == ["x1"]


@pytest.mark.parametrize("kind", [VarianceFilter, CorrelationFilter])
def test_infinity_is_named_and_the_earlier_fit_survives(kind):
    selector = kind().fit(pd.DataFrame(TABLE))
    with pytest.raises(ValueError, match=r"infinity.*'speed'"):
        selector.fit(pd.DataFrame({"time": [1, 2], "speed": [-np.inf, 3]}))
    assert selector.transform(pd.DataFrame(TABLE)).shape == (5, 4)


@pytest.mark.parametrize(
    "selector", [MissingFilter(50), VarianceFilter(-1), CorrelationFilter(0), MissingFilter(nan)]
)
def test_a_bad_threshold_is_named(selector):
    with pytest.raises(ValueError, match="threshold"):
        selector.fit(np.eye(3))

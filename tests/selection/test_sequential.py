import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from nube.selection import SequentialSelector

directions = pytest.mark.parametrize("direction", ["forward", "backward"])


def table(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)) @ random.normal(size=(columns, columns)) + 7


def explained(X, columns):
    X = X - X.mean(axis=0)
    kept = X[:, sorted(columns)]
    return ((kept @ np.linalg.lstsq(kept, X, rcond=None)[0]) ** 2).sum() / (X**2).sum()


@parametrize_with_checks(
    [
        SequentialSelector(),
        SequentialSelector(direction="backward", tol=-0.1),
        SequentialSelector(LinearRegression(), n_features_to_select=1, cv=2),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@directions
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_updates_equal_refitting_at_every_step(direction, scale, seed):
    X = table(60, 9, seed) * np.linspace(1, 3, 9)
    selector = SequentialSelector(n_features_to_select=4, direction=direction, scale=scale).fit(X)
    X = X / X.std(axis=0) if scale else X
    kept, expected = set(range(9) if direction == "backward" else []), {}
    while len(kept) != 4:
        candidates = kept if direction == "backward" else set(range(9)) - kept
        score, best = max((explained(X, kept ^ {column}), column) for column in candidates)
        kept ^= {best}
        expected[f"x{best}"] = score
    assert list(selector.scores_) == list(expected)
    assert selector.scores_ == pytest.approx(expected)
    assert set(selector.get_support(indices=True)) == kept


@pytest.mark.parametrize(("direction", "tol"), [("forward", 1e-9), ("backward", 0)])
@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_constants_and_copies_are_all_that_costs_nothing(direction, tol, unit):
    a, b, c = table(30, 3).T * unit
    frame = pd.DataFrame({"flat": 1.0, "a": a, "b": b, "copy": 2 * a, "c": c})
    selector = SequentialSelector(direction=direction, tol=tol).fit(frame)
    assert list(selector.get_feature_names_out()) == ["a", "b", "c"]
    assert list(selector.dropped_) == ["flat", "copy"]


@directions
@pytest.mark.parametrize("count", [3, 10])
def test_a_wide_table(direction, count):
    X = table(8, 20)
    selector = SequentialSelector(n_features_to_select=count, direction=direction).fit(X)
    assert selector.n_features_to_select_ == count
    last = list(selector.scores_.values())[-1]
    assert_allclose(last, explained(X, selector.get_support(indices=True)))


@directions
def test_a_model_picks_what_scikit_learn_picks(direction):
    X = table(60, 6)
    y = X @ [3, 0, -1, 0.2, 0, 1] + np.random.default_rng(1).normal(size=60)
    options = {"direction": direction, "cv": 3, "scoring": "neg_mean_absolute_error"}
    ours = SequentialSelector(LinearRegression(), **options).fit(X, y)
    theirs = SequentialFeatureSelector(LinearRegression(), **options).fit(X, y)
    assert_array_equal(ours.get_support(), theirs.get_support())


@pytest.mark.parametrize("estimator", [None, LinearRegression()])
@pytest.mark.parametrize(("direction", "tol"), [("forward", 1e-4), ("backward", -1e-4)])
def test_nothing_goes_when_every_column_helps(estimator, direction, tol):
    X = np.random.default_rng(2).normal(size=(40, 3))
    selector = SequentialSelector(estimator, direction=direction, tol=tol).fit(X, X.sum(axis=1))
    assert selector.dropped_ == {}


def test_groups_reach_the_splitter_and_the_reason_has_the_scores():
    X = np.random.default_rng(3).normal(size=(40, 3))
    selector = SequentialSelector(
        LinearRegression(), direction="backward", tol=-0.01, cv=GroupKFold(2)
    ).fit(X, X[:, 0] - X[:, 2], groups=np.arange(40) % 4)
    assert selector.dropped_ == {"x1": "removing it took the score from 1 to 1"}


@pytest.mark.parametrize(("wanted", "count"), [("auto", 3), (0.3, 2), (0.01, 1), (1.0, 7), (1, 1)])
@directions
def test_number_to_select(wanted, count, direction):
    selector = SequentialSelector(n_features_to_select=wanted, direction=direction)
    assert selector.fit_transform(table(20, 7)).shape == (20, count)


@pytest.mark.parametrize(
    "argument",
    [
        {"n_features_to_select": 0},
        {"n_features_to_select": 4},
        {"direction": "up"},
        {"tol": -1},
        {"scoring": "r2"},
        {"scale": "yes"},
    ],
)
def test_a_bad_argument_is_named(argument):
    with pytest.raises(ValueError, match=next(iter(argument))):
        SequentialSelector(**argument).fit(table(9, 3))


def test_a_gap_is_named():
    with pytest.raises(ValueError, match=r"NaN.*'b'"):
        SequentialSelector().fit(pd.DataFrame({"a": [1, 2, 3], "b": [1, np.nan, 2]}))

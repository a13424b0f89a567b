import pickle
from collections.abc import Mapping

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

from nube import metrics

X, SPECIES = load_iris(return_X_y=True)
LABELS = np.digitize(X[:, 2], [2.5, 4.2, 5.5])
FROM_DATA = ["squared_error", "silhouette", "calinski_harabasz", "davies_bouldin"]


def test_each_score_is_that_of_its_function():
    scores = metrics.evaluate(X, LABELS, SPECIES)
    assert len(scores) == 14
    for name, value in scores.items():
        function = getattr(metrics, name if name == "squared_error" else f"{name}_score")
        assert type(value) is float
        assert value == (function(X, LABELS) if name in FROM_DATA else function(SPECIES, LABELS))


def test_only_the_scores_that_apply_are_given():
    assert list(metrics.evaluate(X, LABELS)) == FROM_DATA
    assert list(metrics.evaluate(X, np.zeros(150))) == ["squared_error"]
    assert list(metrics.evaluate(X, np.arange(150))) == ["squared_error"]
    given = metrics.evaluate(cdist(X, X, "cosine"), LABELS, metric="precomputed")
    cosine = metrics.evaluate(X, LABELS, metric="cosine")
    assert dict(given) == {"silhouette": pytest.approx(cosine["silhouette"])}


def test_the_table_says_which_direction_is_better():
    scores = metrics.evaluate(X, LABELS, SPECIES)
    heading, *rows = (line.split() for line in str(scores).splitlines())
    assert heading == ["metric", "value", "better"]
    assert {name: float(value) for name, value, _ in rows} == pytest.approx(dict(scores), rel=1e-3)
    lower = [name for name, _, better in rows if better != "higher"]
    assert lower == ["squared_error", "davies_bouldin"]


def test_the_result_is_a_read_only_mapping_that_pickles():
    scores = metrics.evaluate(X, LABELS)
    assert isinstance(scores, Mapping)
    assert pickle.loads(pickle.dumps(scores)) == scores
    with pytest.raises(TypeError):
        scores["silhouette"] = 1


def test_a_fault_in_the_truth_is_named():
    with pytest.raises(ValueError, match="truth has 149 entries"):
        metrics.evaluate(X, LABELS, SPECIES[1:])

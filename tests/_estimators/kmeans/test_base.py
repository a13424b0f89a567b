"""Which metric a set of centres is used with."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nube import KMeans

X = np.random.default_rng(0).normal(size=(50, 3)) + 1


@pytest.mark.parametrize(("metric", "other"), [("cosine", "euclidean"), ("euclidean", "cosine")])
def test_given_centres_follow_the_argument_and_fitted_ones_the_fit(metric, other):
    fitted, rebuilt = KMeans(3, metric=metric, random_state=0).fit(X), KMeans(3, metric=metric)
    rebuilt.cluster_centers_ = fitted.cluster_centers_
    distances, score = fitted.transform(X), fitted.score(X)
    fitted.set_params(metric=other)
    for model in (fitted, rebuilt, *pickle.loads(pickle.dumps([fitted, rebuilt]))):
        assert_array_equal(model.transform(X), distances)
        assert model.score(X) == score
    with pytest.raises(ValueError, match="metric must be one of"):
        rebuilt.set_params(metric="cosin").predict(X)

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits

from nube import TSNE, metrics

DIGITS = load_digits().data[:400]


@pytest.mark.parametrize("rate", [20, 50, 200, 1000, 1e6])
@pytest.mark.parametrize("rows", [60, 400])
def test_any_usual_rate_gives_as_good_a_map_as_the_default(rows, rate):
    default = TSNE(perplexity=15, random_state=0).fit(DIGITS[:rows])
    model = TSNE(perplexity=15, learning_rate=rate, random_state=0).fit(DIGITS[:rows])
    assert model.kl_divergence_ < 1.05 * default.kl_divergence_ + 0.02
    assert model.learning_rate_ == rate


def test_a_short_run_at_a_high_rate_keeps_a_flat_tables_neighbours():
    X = np.random.default_rng(1).uniform(size=(250, 2))
    Y = TSNE(learning_rate=200, max_iter=300, random_state=0).fit_transform(X)
    assert metrics.neighbor_recall(X, Y) > 0.8


def test_a_rate_that_would_overshoot_is_held_to_the_default():
    X = load_digits().data[:500]
    maps = [TSNE(learning_rate=rate, random_state=0).fit_transform(X) for rate in ("auto", 1000)]
    assert_array_equal(*maps)


@pytest.mark.parametrize(("rate", "steps"), [("auto", 600), (200, 600), (20, 1000)])
def test_only_a_slow_rate_takes_more_steps(rate, steps):
    assert TSNE(learning_rate=rate, random_state=0).fit(DIGITS[:200]).n_iter_ == steps

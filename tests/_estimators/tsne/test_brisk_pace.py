"""Large maps, whose default pace takes shortcuts, against the even pace."""

import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import nube
from benches.quality.maps import pieces, trajectory
from nube import TSNE, metrics

RANDOM = np.random.default_rng(0)
X = (2 * RANDOM.normal(size=(12, 8))[np.arange(5200) % 12] + RANDOM.normal(size=(5200, 8))).astype(
    "f4"
)


def fitted(**options):
    return TSNE(random_state=0, **options).fit(X)


@pytest.mark.parametrize(
    "options",
    [{}, {"n_components": 1}, {"dof": 0.5}, {"exaggeration": 3}, {"perplexity": 5}],
    ids=str,
)
def test_the_map_is_as_good_in_fewer_steps(options):
    brisk, even = fitted(**options), fitted(method="barnes_hut", **options)
    assert (brisk.n_iter_, even.n_iter_) == (360, 600)
    assert brisk.kl_divergence_ < 1.02 * even.kl_divergence_
    kept = [metrics.neighbor_recall(X, model.embedding_) for model in (brisk, even)]
    assert kept[0] > kept[1] - 0.01


@pytest.mark.parametrize("branches", [1, 8])
def test_a_trajectory_stays_as_whole_as_at_the_even_pace(branches):
    trees = [trajectory(6000, branches, seed) for seed in range(3)]
    brisk, even = (
        sum(pieces(TSNE(method=method, random_state=0).fit_transform(X)) for X in trees)
        for method in ("auto", "barnes_hut")
    )
    assert brisk <= even + 2


def test_a_map_of_noise_does_not_overshoot():
    noise = RANDOM.normal(size=(5000, 50))
    brisk, even = (
        TSNE(method=method, random_state=0).fit(noise) for method in ("auto", "barnes_hut")
    )
    assert brisk.kl_divergence_ < 1.01 * even.kl_divergence_


@pytest.mark.parametrize(
    "option", [{"learning_rate": 100}, {"n_components": 3}, {"exaggeration": 0.5}]
)
def test_other_settings_take_no_shortcut(option):
    options = {"max_iter": 9, **option}
    assert_array_equal(
        fitted(**options).embedding_, fitted(method="barnes_hut", **options).embedding_
    )


def test_a_map_that_is_saved_while_its_exaggeration_eases_goes_on_with_the_same_bits():
    file, stopped = io.BytesIO(), fitted(max_iter=190, n_jobs=1)
    nube.save(stopped, file)
    expected = fitted(max_iter=255, callback=lambda *_: None).embedding_
    for model in (nube.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(stopped))):
        assert_array_equal(model.resume(65).embedding_, expected)


def test_what_transform_keeps_follows_the_map_and_is_not_stored():
    model, new = fitted(max_iter=30), X[:5] + 0.3
    size = len(pickle.dumps(model))
    first = model.transform(new)
    assert_array_equal(model.transform(new), first)
    assert len(pickle.dumps(model)) == size
    for change in (lambda: model.resume(10), lambda: model.set_params(dof=0.5, metric="cosine")):
        assert_array_equal(
            change().transform(new), pickle.loads(pickle.dumps(model)).transform(new)
        )

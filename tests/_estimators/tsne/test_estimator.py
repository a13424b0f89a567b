import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

from benches import baselines
from nube import TSNE

DIGITS, CLASSES = load_digits(return_X_y=True)
BLOBS, GROUPS = make_blobs(150, 5, centers=3, cluster_std=0.7, random_state=1)


def share_beside_own_group(Y, groups):
    assert np.isfinite(Y).all()
    distances = cdist(Y, Y) + np.diag(np.full(len(Y), np.inf))
    return (groups[distances.argmin(1)] == groups).mean()


@parametrize_with_checks([TSNE(perplexity=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("dimensions", "dof"), [(1, 1), (2, 1), (2, 0.6), (3, 2)])
def test_a_step_follows_the_exact_gradient_in_scikit_learns_units(dimensions, dof):
    start = np.random.default_rng(0).normal(0, 3, (150, dimensions)).astype(np.float32)
    options = {"method": "exact", "init": start, "learning_rate": 7, "dof": dof, "max_iter": 1}
    step = TSNE(dimensions, perplexity=20, **options).fit_transform(BLOBS) - start
    P = baselines.joint_affinities(BLOBS, 20)
    gradient = 2 * (dof + 1) / dof * baselines.tsne_gradient(12 * P, start.astype(float), dof)
    expected = -7 * np.where(gradient < 0, 1.2, 0.81) * gradient
    assert_allclose(step - step.mean(0), expected - expected.mean(0), atol=1e-4)


@pytest.mark.parametrize("max_iter", [1, 250, 400])
@pytest.mark.parametrize(("perplexity", "dof"), [(10, 1), ([5, 40], 0.5)])
def test_the_divergence_is_that_of_the_map_returned(max_iter, perplexity, dof):
    model = TSNE(perplexity=perplexity, dof=dof, method="exact", max_iter=max_iter).fit(BLOBS)
    P = np.mean([baselines.joint_affinities(BLOBS, each) for each in np.ravel(perplexity)], 0)
    expected = baselines.tsne_divergence(P, model.embedding_, dof)
    assert model.kl_divergence_ == pytest.approx(expected, rel=1e-4)
    assert model.n_iter_ == max_iter


@pytest.mark.parametrize(("dimensions", "least"), [(1, 0.975), (2, 0.99), (3, 0.99)])
def test_digits_make_a_trustworthy_map(dimensions, least):
    Y = TSNE(dimensions, random_state=0).fit_transform(DIGITS)
    assert Y.shape == (1797, dimensions)
    assert trustworthiness(DIGITS, Y, n_neighbors=10) > least


def test_is_as_good_as_the_plain_algorithm():
    X = DIGITS[:250]
    P = baselines.joint_affinities(X, 30)
    ours = TSNE(random_state=0).fit_transform(X)
    assert baselines.tsne_divergence(P, ours) < 1.1 * baselines.tsne_divergence(
        P, baselines.tsne(X)
    )


def test_stopping_saving_and_threads_change_no_bit():
    X = make_blobs(7000, 40, centers=20, random_state=0)[0].astype(np.float32)
    options, seen = {"perplexity": 8, "max_iter": 290, "random_state": 3}, []

    def stop_early(step, embedding):
        seen.append((step, embedding))
        return step == 120

    stopped = TSNE(callback=stop_early, n_jobs=3, **options).fit(X)
    assert [step for step, _ in seen] == list(range(10, 130, 10))
    assert_array_equal(seen[-1][1], stopped.embedding_)
    resumed = pickle.loads(pickle.dumps(stopped.set_params(callback=None))).resume(170)
    whole = TSNE(n_jobs=1, **options).fit(X)
    assert_array_equal(resumed.embedding_, whole.embedding_)
    assert (resumed.n_iter_, resumed.kl_divergence_) == (290, whole.kl_divergence_)


def test_late_exaggeration_packs_clusters_tighter():
    def width(model):
        Y = model.fit_transform(BLOBS)
        return np.mean([Y[group == GROUPS].std(0) for group in range(3)]) / Y.std()

    assert width(TSNE(exaggeration=4, random_state=0)) < width(TSNE(random_state=0)) / 2


def test_either_convergence_rule_stops_a_run():
    assert TSNE(min_grad_norm=1, random_state=0).fit(BLOBS).n_iter_ < 400
    stale = TSNE(perplexity=3, min_grad_norm=0, n_iter_without_progress=0, max_iter=10**6)
    assert stale.set_params(learning_rate=1e-12, random_state=0).fit(BLOBS).n_iter_ < 1000


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_new_rows_land_among_their_class_whatever_their_batch(dimensions):
    known, new = DIGITS[:1500], DIGITS[1500:]
    model = TSNE(dimensions, random_state=0).fit(known)
    placed = model.transform(np.vstack([new, known[:20], np.full((1, 64), 1e30)]))
    vote = KNeighborsClassifier(5).fit(model.embedding_, CLASSES[:1500])
    assert vote.score(placed[:297], CLASSES[1500:]) > 0.93
    assert_array_equal(placed[297:-1], model.embedding_[:20])
    assert np.isfinite(placed[-1]).all()
    assert_array_equal(model.transform(new[40:41]), placed[40:41])
    assert_array_equal(model.transform(new[::-1].astype(np.float32)), placed[:297][::-1])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev", "seuclidean"])
def test_a_metric_equals_its_precomputed_distances(metric):
    X = np.where(np.random.default_rng(0).random(BLOBS.shape) < 0.2, 0, BLOBS) + np.eye(150, 5)
    scaling = {"V": X.var(0, ddof=1)} if metric == "seuclidean" else {}
    distances = cdist(X, X, "cityblock" if metric == "manhattan" else metric, **scaling)
    start = np.random.default_rng(1).normal(size=(150, 2))
    options = {"perplexity": 12, "init": start, "max_iter": 2, "learning_rate": 5}
    reference = TSNE(metric="precomputed", **options).fit(distances)
    native = metric in ("euclidean", "cosine", "manhattan")
    for data in [X, np.asfortranarray(X), sparse.csr_array(X)][: 3 if native else 1]:
        model = TSNE(metric=metric, **options).fit(data)
        assert_allclose(model.embedding_, reference.embedding_, atol=1e-3)
        assert_array_equal(model.transform(data[:9]), model.embedding_[:9])


def test_a_sparse_neighbour_graph():
    graph = kneighbors_graph(BLOBS, 15, mode="distance")
    with pytest.warns(UserWarning, match="15 neighbours cannot reach perplexity 30; using 5"):
        model = TSNE(metric="precomputed", random_state=0).fit(graph)
    assert share_beside_own_group(model.embedding_, GROUPS) == 1
    assert share_beside_own_group(model.transform(graph), GROUPS) == 1
    ragged = TSNE(perplexity=5, metric="precomputed", random_state=0).fit(graph.maximum(graph.T))
    assert share_beside_own_group(ragged.embedding_, GROUPS) == 1


@pytest.mark.parametrize(
    "X",
    [
        pytest.param(BLOBS * 1e200, id="huge"),
        pytest.param(BLOBS * 1e-200, id="tiny"),
        pytest.param((BLOBS * 1e20).astype(np.float32), id="huge float32"),
        pytest.param(BLOBS + 1e9, id="far from the origin"),
        pytest.param(np.eye(3)[GROUPS], id="copies of three rows"),
        pytest.param(30.0 * GROUPS[:, None] + BLOBS[:, :1], id="one column"),
        pytest.param(np.vstack([BLOBS, np.full(5, 1e20)]), id="outlier"),
    ],
)
def test_awkward_data_give_a_sensible_map(X):
    Y = TSNE(perplexity=10, random_state=0).fit_transform(X)
    assert Y.dtype == X.dtype
    assert share_beside_own_group(Y[:150], GROUPS) == 1


@pytest.mark.parametrize("X", [np.full((4000, 3), 7.0), BLOBS[:5], BLOBS[:2]], ids=len)
def test_identical_or_very_few_rows_give_a_finite_map(X):
    model = TSNE(perplexity=1.5, max_iter=300, random_state=0).fit(X)
    assert np.isfinite(model.embedding_).all()
    assert np.isfinite(model.kl_divergence_)


def test_arguments_are_left_untouched():
    distances, start = cdist(BLOBS, BLOBS), BLOBS[:, :2].astype(np.float32)
    before = distances.copy(), start.copy()
    TSNE(metric="precomputed", init=start, max_iter=5).fit(distances)
    assert_array_equal(distances, before[0])
    assert_array_equal(start, before[1])


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"perplexity": 150}, BLOBS, r"perplexity \(150\) must be less than n_samples"),
        ({"perplexity": [5, -1]}, BLOBS, "perplexity must be"),
        ({"perplexity": []}, BLOBS, "perplexity must be"),
        ({}, np.where(np.eye(150, 5, -7), np.nan, BLOBS), "NaN at row 7, column 0"),
        ({"init": "random"}, np.where(np.eye(150, 5), np.inf, BLOBS), "infinity at row 0"),
        ({"init": np.where(np.eye(150, 2, -4), np.nan, 1)}, BLOBS, "init has NaN.* row 4"),
        ({"init": np.zeros((150, 2))}, BLOBS, "init puts every row at one point"),
        ({"init": np.zeros((3, 2))}, BLOBS, "init has shape"),
        ({"n_components": 4}, BLOBS, "n_components"),
        ({"metric": "precomputed"}, np.abs(BLOBS), "square"),
        ({"metric": "precomputed"}, -cdist(BLOBS, BLOBS), "below zero"),
        ({"metric": "nonsense"}, BLOBS, "nonsense"),
        ({}, np.vstack([BLOBS, np.full(5, 9.97e36)]), "row 150 of X is an outlier"),
        ({"angle": 2}, BLOBS, "angle"),
    ],
)
def test_bad_input_is_named(options, X, message):
    model = TSNE(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(X)
    assert not hasattr(model, "n_features_in_")


def test_verbose_shows_a_bar(capfd):
    TSNE(verbose=1, max_iter=40).fit(BLOBS)
    assert "40/40" in capfd.readouterr().err

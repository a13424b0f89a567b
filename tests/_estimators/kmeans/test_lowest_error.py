import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from nube import KMeans, kmeans_plusplus


def error_of(X, labels, weights):
    parts = [labels == label for label in np.unique(labels)]
    means = [np.average(X[part], axis=0, weights=weights[part]) for part in parts]
    return sum(weights[p] @ ((X[p] - m) ** 2).sum(1) for p, m in zip(parts, means, strict=True))


@pytest.mark.parametrize("seed", range(6))
def test_a_tiny_table_gets_the_best_of_all_its_partitions(seed):
    random = np.random.default_rng(seed)
    X, weights = random.normal(size=(9, 5)), random.uniform(0.5, 2, 9) ** (seed % 2)
    members = np.eye(3)[list(itertools.product(range(3), repeat=9))] * weights[:, None]
    between = ((members.transpose(0, 2, 1) @ X) ** 2).sum(2) / members.sum(1).clip(1e-9)
    best = weights @ (X**2).sum(1) - between.sum(1).max()
    model = KMeans(3, random_state=seed).fit(X, sample_weight=weights)
    assert model.inertia_ == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: X + 1e9])
def test_no_move_of_a_single_row_gains_on_a_small_table(form):
    X = np.random.default_rng(0).normal(size=(200, 20))
    model = KMeans(30, random_state=0).fit(form(X))
    labels, sizes = model.labels_, np.bincount(model.labels_)
    squares = cdist(X, [X[labels == label].mean(0) for label in range(30)], "sqeuclidean")
    assert np.array_equal(labels, squares.argmin(1))
    saved = squares.min(1) * (sizes / np.maximum(sizes - 1, 1))[labels]
    costs = np.where(np.eye(30)[labels], np.inf, squares * sizes / (sizes + 1))
    assert (costs.min(1) > saved * (1 - 1e-4)).all()


def test_more_restarts_buy_a_lower_error():
    X = np.random.default_rng(0).normal(size=(300, 8))
    errors = [
        np.mean([KMeans(25, random_state=seed, **options).fit(X).inertia_ for seed in range(3)])
        for options in ({"refine": False, "n_init": 10}, {}, {"n_init": 10})
    ]
    assert errors[0] > 1.02 * errors[1] > 1.02 * errors[2]


def test_a_fit_that_max_iter_stops_gets_no_long_search():
    X = np.random.default_rng(42).normal(size=(100, 10))
    errors = [KMeans(max_iter=steps, random_state=42).fit(X).inertia_ for steps in (1, 300)]
    assert errors[0] > errors[1]


def small_far_clusters(seed, farthest):
    random = np.random.default_rng(seed)
    truth = np.repeat(np.arange(12), [20_000, 5000] + [3] * 10)
    means = random.normal(scale=300, size=(12, 4))
    means[2:4] *= [[farthest], [farthest**0.5]]
    return means[truth] + random.normal(size=(len(truth), 4)), truth


@pytest.mark.parametrize("farthest", [1, 1e4])
@pytest.mark.parametrize("seed", range(6))
def test_small_far_clusters_get_centres_of_their_own(seed, farthest):
    X, truth = small_far_clusters(seed, farthest)
    best = error_of(X, truth, np.ones(len(X)))
    assert KMeans(12, random_state=seed).fit(X).inertia_ <= best * (1 + 1e-6)
    assert len(set(truth[kmeans_plusplus(X, 12, random_state=seed)[1]])) >= 11


def test_refining_finds_the_far_clusters_that_a_start_has_left_out():
    X, truth = small_far_clusters(0, 1)
    start = X[[0, 1, 2, 20_000, *range(25_000, 25_024, 3)]]
    model = KMeans(12, init=start, refine=True, random_state=0).fit(X)
    assert model.inertia_ <= error_of(X, truth, np.ones(len(X))) * (1 + 1e-6)


@pytest.mark.parametrize("rows", [1, 3])
def test_copies_under_size_limits_get_the_cheapest_labels(rows):
    X = np.random.default_rng(0).normal(size=(800, 4))
    X[:480] = X[np.arange(480) % rows]
    model = KMeans(20, size_max=40, random_state=0).fit(X)
    costs = cdist(X, np.repeat(model.cluster_centers_, 40, axis=0), "sqeuclidean")
    assert np.bincount(model.labels_).max() == 40
    assert model.inertia_ == pytest.approx(costs[linear_sum_assignment(costs)].sum(), rel=1e-9)

"""The default fit, on tables that are larger than its sample."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import nube
from nube._base.runtime import Run
from nube.dask import KMeans, _sample
from nube.dask._blocks import Blocks

ROWS = 120_000


def sorted_groups(random, sizes, scale, spreads=1):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    noise = random.normal(size=(len(truth), 6)) * np.broadcast_to(spreads, len(sizes))[truth, None]
    return (random.normal(size=(len(sizes), 6)) * np.c_[scale])[truth] + noise


KINDS = {
    "overlapping": lambda random: random.permutation(sorted_groups(random, [ROWS // 12] * 12, 2)),
    "sorted": lambda random: sorted_groups(random, 30 * 2 ** np.arange(12), 8),
    "one wide shard": lambda random: sorted_groups(random, [ROWS, 2000], 5, [0.1, 30]),
    "heavy tails": lambda random: random.standard_t(3, size=(ROWS, 6)),
    "int8": lambda random: (9 * sorted_groups(random, [ROWS // 12] * 12, 2)).astype(np.int8),
}


@pytest.mark.parametrize(
    ("kind", "metric"), [*((kind, "euclidean") for kind in KINDS), ("overlapping", "cosine")]
)
def test_five_passes_come_within_half_a_percent_of_one_machine(counted, kind, metric):
    rows = KINDS[kind](np.random.default_rng(0))
    X, reads = counted(rows)
    ours = KMeans(12, metric=metric, random_state=0).fit(X)
    assert max(reads.values()) <= 5
    assert ours.inertia_ == pytest.approx(-ours.score(rows))
    assert ours.inertia_ < 1.005 * nube.KMeans(12, metric=metric, random_state=0).fit(rows).inertia_


@pytest.mark.parametrize("seed", range(3))
def test_a_very_far_cluster_does_not_hide_other_small_ones(seed):
    rows = sorted_groups(
        np.random.default_rng(seed), [ROWS] + [3] * 5, [0, 300, 300, 300, 300, 1e6]
    )
    model = KMeans(6, random_state=seed).fit(da.from_array(rows, (20_000, -1)))
    assert sorted(np.bincount(model.predict(rows))) == [3] * 5 + [ROWS]


def test_max_iter_counts_the_steps_on_all_rows(counted):
    rows = np.random.default_rng(0).uniform(size=(50_000, 3))
    for arguments, passes_before in [({}, 2), ({"init_max_iter": 2}, 3), ({"init": rows[:9]}, 0)]:
        X, reads = counted(rows)
        assert KMeans(9, max_iter=4, tol=0, random_state=0, **arguments).fit(X).n_iter_ == 4
        assert set(reads.values()) == {passes_before + 4 + 1}


def sample_of(X, weights=None, rounds=1, clusters=8, rows_per_cluster=None):
    sampler = _sample.Sampler(clusters, rows_per_cluster, cosine=False, seed=0, n_jobs=1)
    return sampler.train(Blocks(KMeans(), X, weights), lambda *found: found[:2], rounds, Run())


@pytest.mark.parametrize("rounds", [0, 1, 2])
def test_the_sample_has_the_weighted_sums_of_the_table(rounds):
    random = np.random.default_rng(0)
    rows = np.sort(random.exponential(size=(ROWS, 2)), axis=0)
    weights = random.lognormal(size=ROWS) * (random.uniform(size=ROWS) < rows[:, 0])
    sample, stand_ins = sample_of(da.from_array(rows, (9000, -1)), weights, rounds)
    assert 2**14 < len(sample) <= 1.125 * 2**15
    assert stand_ins.sum() == pytest.approx(weights.sum(), rel=0.02)
    assert_allclose(stand_ins @ sample, weights @ rows, rtol=0.02)


def test_the_sample_keeps_to_its_memory_in_the_stored_type(monkeypatch):
    monkeypatch.setattr(_sample, "_MOST_BYTES", 500_000)
    rows = np.random.default_rng(0).poisson(0.05, size=(50_000, 100)).astype(np.int8)
    X = da.from_array(rows, (5000, -1))
    dense, _ = sample_of(X)
    assert dense.dtype == np.int8
    assert 300_000 < dense.nbytes < 1.125 * 500_000
    thin, _ = sample_of(X.astype(np.float32).map_blocks(sparse.csr_array))
    assert thin.shape[0] > len(dense)
    assert thin.data.nbytes + thin.indices.nbytes < 1.125 * 500_000
    assert len(sample_of(X, rows_per_cluster=5000)[0]) == pytest.approx(40_000, rel=0.2)

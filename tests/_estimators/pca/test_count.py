"""The rules for the number of components."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from sklearn import decomposition

from nube import PCA, _kernels
from nube._estimators.pca.count import _chance_shares


def planted(rows, columns, factors, seed=0, strength=1.0):
    random = np.random.default_rng(seed)
    signal = random.normal(size=(rows, factors)) @ random.normal(size=(factors, columns))
    return strength * signal + random.normal(size=(rows, columns))


@pytest.mark.parametrize("share", [0.1, 0.5, 0.8, 0.99])
def test_a_share_keeps_what_scikit_learn_keeps(share):
    X = planted(60, 15, 4)
    ours, theirs = PCA(share).fit(X), decomposition.PCA(share).fit(X)
    assert ours.components_.shape == theirs.components_.shape
    assert ours.noise_variance_ == pytest.approx(theirs.noise_variance_)


@pytest.mark.parametrize("seed", range(5))
def test_a_share_next_to_one_keeps_the_rank(seed):
    X = planted(25, 5, 1, seed).astype(np.float32)
    assert PCA(np.nextafter(1, 0)).fit(X).components_.shape == (5, 5)
    assert PCA(np.nextafter(1, 0)).fit(np.hstack([X, X])).n_components_ == 5


@pytest.mark.parametrize("rule", [0.9, "kaiser"])
def test_a_large_table_is_asked_for_a_few_components_at_a_time(rule, monkeypatch):
    sizes = np.concatenate([np.linspace(60, 30, 45), np.ones(1055)])
    X = sparse.random(1200, 1100, density=0.01, random_state=0) @ sparse.diags(sizes)
    asked, fit = [], _kernels.pca_fit

    def spy(X, weights, options, run):
        asked.append(options.components)
        return fit(X, weights, options, run)

    monkeypatch.setattr(_kernels, "pca_fit", spy)
    pca = PCA(rule).fit(X)
    values = np.linalg.eigvalsh(np.cov(X.toarray().T))[::-1]
    short = (
        values > values.mean()
        if rule == "kaiser"
        else values.cumsum() - values <= rule * values.sum()
    )
    assert_allclose(pca.explained_variance_, values[short])
    assert len(asked) > 1 and max(asked) < 200


@pytest.mark.parametrize("seed", range(12))
def test_mle_agrees_with_scikit_learn(seed):
    X = planted(40 + 10 * seed, 12, 6, seed, strength=0.2 + 0.05 * seed)
    assert PCA("mle").fit(X).n_components_ == decomposition.PCA("mle").fit(X).n_components_


@pytest.mark.parametrize(("dtype", "origin"), [("f8", 0), ("f8", 1e9), ("f4", 0), ("f4", 5e3)])
@pytest.mark.parametrize("unit", [1e-9, 1])
def test_mle_finds_an_exact_rank(dtype, origin, unit):
    random = np.random.default_rng(4)
    X = random.normal(size=(90, 3)) @ random.normal(size=(3, 7))
    assert PCA("mle").fit(((X + origin) * unit).astype(dtype)).n_components_ == 3


def test_mle_needs_a_tall_table():
    with pytest.raises(ValueError, match="n_samples >= n_features"):
        PCA("mle").fit(planted(5, 8, 1))


def test_kaiser_keeps_correlation_eigenvalues_above_one():
    X = planted(50, 20, 3, strength=0.5) * np.arange(1, 21)
    expected = (np.linalg.eigvalsh(np.corrcoef(X.T)) > 1).sum()
    assert PCA("kaiser", scale=True).fit(X).n_components_ == expected
    assert (
        PCA("kaiser", scale=True).fit(np.hstack([X, np.ones((50, 20))])).n_components_ == expected
    )


def test_kaiser_does_not_count_rounding():
    X = linalg.hadamard(16)[:, 1:] * np.linspace(0.1, 7, 15)
    assert PCA("kaiser", scale=True).fit(X).n_components_ == 1


@pytest.mark.parametrize("shape", [(300, 20), (40, 100)])
@pytest.mark.parametrize("scale", [False, True])
def test_parallel_analysis_finds_planted_factors(shape, scale):
    assert PCA("parallel", scale=scale).fit(planted(*shape, 3)).n_components_ == 3


@pytest.mark.parametrize("rows", [5, 30])
def test_chance_eigenvalues_are_those_of_simulated_rows(rows):
    random = np.random.default_rng(5)
    drawn = np.array([_chance_shares(np.ones(8), rows - 1, random) for _ in range(1000)])
    tables = random.normal(size=(1000, 8, rows))
    direct = np.array([np.linalg.eigvalsh(np.corrcoef(table))[::-1] for table in tables])
    assert_allclose(drawn.mean(axis=0), direct.mean(axis=0)[: drawn.shape[1]], atol=0.07)


def test_parallel_analysis_refuses_a_huge_simulation():
    with pytest.raises(ValueError, match="too large"):
        PCA("parallel").fit(sparse.eye(6000))

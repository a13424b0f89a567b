import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

from nube import metrics

SCORES = [metrics.trustworthiness, metrics.neighbor_recall]


def table_and_map(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=random.integers([50, 4], [300, 12]))
    return X, X[:, : 1 + seed % 3] + random.normal(0, 0.1, (len(X), 1))


def recall(X, Y, k, metric):
    before = NearestNeighbors(n_neighbors=k, metric=metric).fit(X).kneighbors_graph()
    after = NearestNeighbors(n_neighbors=k).fit(Y).kneighbors_graph()
    return before.multiply(after).sum() / before.sum()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "precomputed"])
@pytest.mark.parametrize("seed", range(4))
def test_scores_match_scikit_learn(seed, metric):
    X, Y = table_and_map(seed)
    X = cdist(X, X) if metric == "precomputed" else X
    options = {"n_neighbors": 1 + 6 * seed, "metric": metric}
    expected = trustworthiness(X, Y, **options)
    assert metrics.trustworthiness(X, Y, **options) == pytest.approx(expected, abs=1e-10)
    expected = recall(X, Y, *options.values())
    assert metrics.neighbor_recall(X, Y, **options) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("score", SCORES)
def test_a_table_is_a_perfect_map_of_itself_even_with_ties(score):
    X = np.random.default_rng(0).integers(4, size=(90, 2))
    assert score(X, X) == 1


@pytest.mark.parametrize("score", SCORES)
def test_origin_unit_and_sparsity_do_not_matter(score):
    X, Y = table_and_map(1)
    expected = score(X, Y)
    assert score(X + 1e9, Y * 1e-9) == score(X * 1e20, Y + 1e6) == expected
    assert score(sparse.csr_array(X), Y) == expected


@pytest.mark.parametrize("score", SCORES)
def test_bad_input_is_named(score):
    X, Y = table_and_map(1)
    with pytest.raises(ValueError, match="X_embedded has 20 rows"):
        score(X, Y[:20])
    for count in (0, 2.5, len(X)):
        with pytest.raises(ValueError, match="n_neighbors"):
            score(X, Y, n_neighbors=count)
    with pytest.raises(ValueError, match="X_embedded has NaN or infinity in column 1"):
        score(X, Y * [1, np.nan])
    with pytest.raises(ValueError, match="NaN"):
        score(X * np.nan, Y)


def test_trustworthiness_needs_twice_as_many_rows_as_neighbours():
    with pytest.raises(ValueError, match="less than half of the 10 rows"):
        metrics.trustworthiness(np.eye(10), np.eye(10), n_neighbors=5)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("gaps", [[2.0**31], [2.0**60], [2.0**40, 2.0**22]], ids=str)
def test_ranks_across_a_gap_do_not_depend_on_its_width(container, metric, gaps):
    X, Y = np.split(np.random.default_rng(0).normal(size=(120, 5)), [3], axis=1)
    sides = (np.arange(120)[:, None] >> np.arange(len(gaps))) % 2
    expected = trustworthiness(np.c_[X, sides * [1000, 100][: len(gaps)]], Y, metric=metric)
    found = metrics.trustworthiness(container(np.c_[X, sides * gaps]), Y, metric=metric)
    assert found == pytest.approx(expected, abs=1e-12)

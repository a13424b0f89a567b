import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse, stats
from sklearn.metrics import cluster as reference

from nube import metrics

SHARED = [
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "completeness_score",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "rand_score",
    "v_measure_score",
]
AVERAGES = ["arithmetic", "geometric", "min", "max"]


def labellings(seed):
    """Uneven groups that agree on a random share of the rows."""
    random = np.random.default_rng(seed)
    rows = random.integers(20, 1500)
    first, redrawn = (
        random.choice(k, rows, p=random.dirichlet(np.ones(k))) for k in random.integers(2, 30, 2)
    )
    return first, np.where(random.random(rows) < random.random(), redrawn, first)


def assert_matches(name, *arguments, **options):
    expected = getattr(reference, name)(*arguments, **options)
    assert getattr(metrics, name)(*arguments, **options) == pytest.approx(expected, abs=1e-10), name


@pytest.mark.parametrize("seed", range(20))
def test_scores_match_scikit_learn(seed):
    pair = labellings(seed)
    for name in SHARED:
        assert_matches(name, *pair)
    for average in AVERAGES:
        assert_matches("adjusted_mutual_info_score", *pair, average_method=average)
        assert_matches("normalized_mutual_info_score", *pair, average_method=average)
    assert_matches("v_measure_score", *pair, beta=seed / 5)
    table = reference.contingency_matrix(*pair)
    assert_array_equal(metrics.contingency_matrix(*pair), table)
    assert_array_equal(metrics.pair_confusion_matrix(*pair), reference.pair_confusion_matrix(*pair))
    assert metrics.purity_score(*pair) == table.max(axis=0).sum() / table.sum()


@pytest.mark.parametrize(
    "pair",
    [
        ([], []),
        ([4], [7]),
        ([0, 0, 0, 0], [0, 0, 1, 1]),
        ([0, 0, 1, 1], [5, 5, 5, 5]),
        ([0, 0, 0, 0], [0, 1, 2, 3]),
        ([0, 0, 1, 1], [0, 1, 2, 3]),
        ([0, 0, 1, 1], [0, 1, 0, 1]),
    ],
)
def test_degenerate_labellings_follow_scikit_learn(pair):
    for name in set(SHARED) - ({"mutual_info_score"} if not pair[0] else set()):
        assert_matches(name, *pair)


@pytest.mark.parametrize("rows", [2, 3, 11, 29, 200, 397])
def test_the_same_grouping_scores_exactly_one(rows):
    for labels in (np.zeros(rows, int), np.arange(rows), np.arange(rows) // 2):
        for name in {*SHARED, "purity_score"} - {"mutual_info_score", "fowlkes_mallows_score"}:
            assert np.all(np.equal(getattr(metrics, name)(labels, -1 - labels), 1)), name
    assert metrics.fowlkes_mallows_score(np.full(rows, 3), np.full(rows, -1)) == 1


@pytest.mark.parametrize("average", AVERAGES)
def test_singletons_on_one_side_are_no_better_than_chance(average):
    rows = np.arange(30)
    assert metrics.adjusted_mutual_info_score(rows // 7, rows, average_method=average) == 0


@pytest.mark.parametrize("score", [metrics.adjusted_mutual_info_score, metrics.adjusted_rand_score])
def test_adjusted_scores_average_zero_over_all_shuffles(score):
    shuffles = set(itertools.permutations([0, 0, 0, 1, 1, 2]))
    mean = np.mean([score([0, 0, 1, 1, 1, 1], shuffle) for shuffle in shuffles])
    assert mean == pytest.approx(0, abs=1e-13)


@pytest.mark.parametrize("thousands", [1, 40])
@pytest.mark.kernels
def test_pair_counts_of_up_to_ten_million_rows_are_exact(thousands):
    table = np.array([[110_000, 30_000], [20_000, 90_000]]) * thousands
    first, second = (np.repeat(np.int8(side), table.ravel()) for side in ([0, 0, 1, 1], [0, 1] * 2))
    margins = table.ravel(), table.sum(1), table.sum(0), [table.sum()]
    both, left, right, every = (sum(math.comb(int(n), 2) for n in sizes) for sizes in margins)
    chance = Fraction(left * right, every)
    joint, of_first, of_second = map(stats.entropy, margins[:3])

    adjusted = (both - chance) / (Fraction(left + right, 2) - chance)
    assert metrics.adjusted_rand_score(first, second) == float(adjusted)
    fowlkes_mallows = both / math.sqrt(left * right)
    assert metrics.fowlkes_mallows_score(first, second) == pytest.approx(fowlkes_mallows, rel=1e-14)
    v_measure = 2 - 2 * joint / (of_first + of_second)
    assert metrics.v_measure_score(first, second) == pytest.approx(v_measure, rel=1e-10)


def test_a_hundred_thousand_clusters_need_no_dense_table():
    n = 200_000
    twos, fours = np.arange(n) // 2, np.arange(n) // 4
    assert metrics.completeness_score(twos, fours) == 1
    homogeneity = math.log(n / 4) / math.log(n / 2)
    assert metrics.homogeneity_score(twos, fours) == pytest.approx(homogeneity, rel=1e-10)
    assert metrics.fowlkes_mallows_score(twos, fours) == pytest.approx(3**-0.5, rel=1e-14)
    assert metrics.purity_score(twos, fours) == 0.5
    assert metrics.contingency_matrix(twos, fours, sparse=True).nnz == n // 2
    # By chance a pair stays together 3 times in n - 1, which gives the expected information.
    together = 3 / (n - 1)
    adjusted = (1 - together) / (1.5 - together)
    assert metrics.adjusted_mutual_info_score(twos, fours) == pytest.approx(adjusted, rel=1e-8)


def test_contingency_options():
    pair = labellings(0)
    table = reference.contingency_matrix(*pair)
    assert_array_equal(metrics.contingency_matrix(*pair, eps=0.5), table + 0.5)
    assert metrics.contingency_matrix(*pair, dtype=np.float32).dtype == np.float32
    thin = metrics.contingency_matrix(*pair, sparse=True)
    assert type(thin) is type(reference.contingency_matrix(*pair, sparse=True))
    assert_array_equal(thin.toarray(), table)
    with pytest.raises(ValueError, match="sparse=True"):
        metrics.contingency_matrix(*pair, eps=0.5, sparse=True)
    with pytest.raises(ValueError, match="int8 cannot hold counts of up to 300"):
        metrics.contingency_matrix([0] * 300, [0] * 300, dtype=np.int8)


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="an older scikit-learn")
def test_sparse_contingency_follows_scikit_learns_setting():
    with sklearn.config_context(sparse_interface="sparray"):
        assert type(metrics.contingency_matrix([0], [0], sparse=True)) is sparse.csr_array


@pytest.mark.parametrize("form", [list, np.float32, sparse.csc_array, sparse.coo_matrix])
def test_mutual_information_from_a_table_with_empty_margins(form):
    table = [[5, 0, 1, 0], [0, 0, 0, 0], [2, 0, 7, 3]]
    assert_matches("mutual_info_score", None, None, contingency=form(table))


@pytest.mark.parametrize("table", [[[1, -1]], [[0.2, 0.8]], [[1e300, 1]], [[np.nan, 1]]])
def test_a_table_must_hold_counts(table):
    with pytest.raises(ValueError, match="contingency"):
        metrics.mutual_info_score(None, None, contingency=table)


def test_bad_options_are_named():
    with pytest.raises(ValueError, match="average_method"):
        metrics.adjusted_mutual_info_score([0, 1], [0, 1], average_method="median")
    with pytest.raises(ValueError, match="beta"):
        metrics.v_measure_score([0, 1], [0, 1], beta=-1)
    with pytest.raises(ValueError, match="or contingency"):
        metrics.mutual_info_score(None, None)

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse, stats
from sklearn import metrics as reference
from sklearn.datasets import load_digits, make_s_curve

import nube
from nube._clusters.choose_k.copula import Copula, Origin

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"


def grid(k, each=40, spread=0.12, seed=0):
    """Round clusters on a square grid: with few centres, they look like an even cloud."""
    centres = np.column_stack(np.divmod(np.arange(k), int(np.ceil(np.sqrt(k)))))
    return np.random.default_rng(seed).normal(np.repeat(centres, each, axis=0), spread)


@pytest.fixture(scope="module")
def penguins():
    frame = pd.read_csv(PENGUINS).iloc[:, 2:6].dropna()
    return (frame - frame.mean()) / frame.std()


@pytest.mark.parametrize("k", [2, 3, 7, 12, 16, 30])
def test_it_finds_the_true_k_within_and_past_the_first_dozen(k):
    choice = nube.choose_k(grid(k), random_state=0)
    assert (choice.k, choice.has_clusters, choice.criteria_agree) == (k, True, True)
    assert choice.notes == []
    assert reference.adjusted_rand_score(np.arange(40 * k) // 40, choice.model.labels_) > 0.99
    tried = choice.table["k"]
    assert_array_equal(tried, np.arange(2, tried[-1] + 1))
    assert max(12, k + 1) <= tried[-1] <= max(16, 2 * k)
    assert choice.table["stability"][k - 2] > 0.99


def test_it_finds_many_clusters_in_many_columns():
    random = np.random.default_rng(0)
    X = random.normal(np.repeat(random.normal(size=(18, 40)), 25, axis=0))
    choice = nube.choose_k(X, random_state=0)
    assert (choice.k, choice.has_clusters) == (18, True)


@pytest.mark.parametrize("seed", range(3))
def test_penguins_offer_their_three_species(penguins, seed):
    choice = nube.choose_k(penguins, random_state=seed)
    assert choice.table["silhouette"].argmax() == 0
    assert 3 in [choice.k, *choice.runners_up]
    assert choice.has_clusters
    assert list(choice.model.feature_names_in_) == list(penguins.columns)


def nested(groups, parts, columns):
    """Groups far apart, each made of parts that are much nearer each other."""
    random = np.random.default_rng(0)
    far = 60 * np.eye(columns)[:groups, None]
    centres = (far + 7 * np.eye(columns)[-parts:]).reshape(-1, columns)
    return random.normal(centres.repeat(40, axis=0))


@pytest.mark.parametrize(("groups", "parts"), [(2, 2), (2, 4), (3, 3), (4, 5)])
def test_nested_groups_give_both_levels_and_the_finer_is_chosen(groups, parts):
    choice = nube.choose_k(nested(groups, parts, 10), random_state=0)
    assert choice.levels == (groups, groups * parts)
    assert (choice.k, choice.runners_up[0]) == (groups * parts, groups)
    assert f"coarse to fine: {groups}, {groups * parts}." in str(choice)


def test_groups_that_do_not_nest_give_one_level():
    X = np.random.default_rng(0).normal(10 * np.eye(6).repeat(50, axis=0))
    assert nube.choose_k(X, random_state=0).levels == (6,)


def test_overlapping_classes_are_not_cut_at_the_coarsest_level():
    X, digits = load_digits(return_X_y=True)
    X = nube.PCA(scale=True).fit_transform(X[:, X.std(axis=0) > 0])
    choice = nube.choose_k(X, random_state=0)
    found, told = (
        reference.adjusted_mutual_info_score(digits, model.labels_)
        for model in (choice.model, nube.KMeans(10, random_state=0).fit(X))
    )
    assert found > 0.8 * told


def test_each_cut_can_label_the_rows():
    X = nested(3, 2, 5)
    choice = nube.choose_k(X, random_state=0)
    assert list(choice.cuts)[:4] == [choice.k, *choice.runners_up]
    assert sorted(choice.cuts) == choice.table["k"].tolist()
    for k in choice.levels:
        cut = choice.cuts[k]
        labels = nube.KMeans(k, init=cut.centers).fit_predict(X)
        assert reference.adjusted_rand_score(np.arange(240) * k // 240, labels) == 1
        assert (cut.shares.tolist(), cut.stability) == ([1 / k] * k, 1)


def test_a_choice_pickled_before_there_were_levels_has_one():
    choice = nube.choose_k(grid(3), [2, 3, 4], random_state=0)
    del vars(choice)["levels"], vars(choice)["cuts"]
    old = pickle.loads(pickle.dumps(choice))
    assert (old.levels, old.cuts) == ((3,), {})


def test_reference_clouds_keep_the_shape_of_a_count():
    random = np.random.default_rng(0)
    X = random.binomial(40, 0.5, size=(5000, 2)).astype(float)
    drawn = Copula(X, Origin(lambda _: X, np.asarray), random).draw()
    assert stats.ks_2samp(X[:, 0], drawn[:, 0]).statistic < 0.1


def test_the_table_describes_the_model(penguins):
    choice = nube.choose_k(penguins, [6, 3, 4, 3], random_state=0)
    assert choice.table["k"].tolist() == [3, 4, 6]
    assert sorted([choice.k, *choice.runners_up]) == [3, 4, 6]
    row = pd.DataFrame(choice.table).set_index("k").loc[choice.k]
    assert row["error"] == pytest.approx(choice.model.inertia_, rel=1e-4)
    for name in ("silhouette", "calinski_harabasz", "davies_bouldin"):
        expected = getattr(reference, f"{name}_score")(penguins, choice.model.labels_)
        assert row[name] == pytest.approx(expected, rel=1e-10)


def test_warm_starts_reach_the_true_clusters_across_gaps_in_ks():
    X, truth = grid(25, spread=0.08), np.arange(1000) // 40
    choice = nube.choose_k(X, [2, 9, 25, 40], random_state=0)
    assert choice.table["error"][2] == pytest.approx(nube.metrics.squared_error(X, truth))
    assert (np.diff(choice.table["error"]) < 0).all()


def test_a_line_of_clusters_does_not_run_away_with_calinski_harabasz():
    X = np.random.default_rng(0).normal(np.repeat([0, 9, 18], 100))[:, None]
    choice = nube.choose_k(X, range(2, 30), random_state=0)
    assert choice.table["calinski_harabasz"].argmax() > 20
    assert choice.k == 3


CLOUDS = {
    "round": lambda random: random.normal(size=(300, 3)),
    "long": lambda random: random.normal(size=(300, 3)) * [9, 1, 1],
    "square": lambda random: random.random((300, 2)),
    "line": lambda random: random.random((300, 1)),
    "skewed": lambda random: random.lognormal(size=(300, 3)),
    "wide": lambda random: random.normal(size=(60, 200)),
}


@pytest.mark.parametrize("shape", CLOUDS)
def test_it_says_when_there_is_no_sign_of_clusters(shape):
    choice = nube.choose_k(CLOUDS[shape](np.random.default_rng(0)), random_state=0)
    assert not choice.has_clusters
    assert "no sign of clusters" in choice.notes[0]


def answers(latent, random):
    return np.digitize(latent + 0.5 * random.normal(size=latent.shape), [-1.2, -0.4, 0.4, 1.2])


STEPPED_CLOUDS = {
    "ratings": lambda random: random.binomial(4, 0.5, size=(300, 3)),
    "finer ratings": lambda random: random.binomial(20, 0.5, size=(400, 2)),
    "yes or no": lambda random: random.random((300, 6)) < np.linspace(0.2, 0.6, 6),
    "one factor": lambda random: answers(random.normal(size=(300, 1)) * np.ones(6), random) > 1,
    "indicators": lambda random: np.eye(3)[random.integers(3, size=(300, 3))].reshape(300, 9),
    "a switch": lambda random: np.c_[random.normal(size=(300, 2)), 2 * (np.arange(300) % 2)],
}


@pytest.mark.parametrize("shape", STEPPED_CLOUDS)
def test_steps_are_not_taken_for_gaps(shape):
    X = STEPPED_CLOUDS[shape](np.random.default_rng(0))
    choice = nube.choose_k(X, random_state=0, n_jobs=1)
    assert choice.verdict != "groups"
    assert choice.k <= 6


@pytest.mark.parametrize("slips", [0, 0.03, 0.15])
def test_groups_are_still_found_in_yes_or_no_answers(slips):
    kinds = np.arange(300) % 2
    X = kinds[:, None] ^ (np.random.default_rng(0).random((300, 10)) < slips)
    choice = nube.choose_k(X, random_state=0, n_jobs=1)
    assert (choice.verdict, choice.k) == ("groups", 2)


def test_groups_in_ratings_are_not_split_into_their_distinct_rows():
    centres = np.array([[-2, -2, 2], [2, -2, -2], [0, 2, 0]]).repeat(100, axis=0)
    choice = nube.choose_k(answers(centres, np.random.default_rng(0)), random_state=0, n_jobs=1)
    assert (choice.verdict, choice.k) == ("groups", 3)


def test_a_long_cloud_slices_stably_and_a_round_one_does_not():
    X = np.random.default_rng(0).normal(size=(400, 8))
    assert nube.choose_k(X, random_state=0, n_jobs=1).verdict == "unstable"
    choice = nube.choose_k(X * [9, *[1] * 7], random_state=0, n_jobs=1)
    assert (choice.verdict, choice.has_clusters) == ("slices", False)
    assert choice.k <= 4
    assert "can serve as segments" in choice.notes[1]


def test_it_says_when_the_criteria_disagree():
    X = np.vstack([grid(3, spread=0.05), grid(3, spread=0.05) + 30])
    choice = nube.choose_k(X, random_state=0)
    assert not choice.criteria_agree
    assert "silhouette prefers 2, Calinski-Harabasz prefers 6" in choice.notes[0]
    assert {choice.k, choice.runners_up[0]} == {2, 6}


def test_given_ks_are_never_extended():
    choice = nube.choose_k(grid(16, spread=0.05), range(10, 15), random_state=0)
    assert choice.table["k"].tolist() == [10, 11, 12, 13, 14]
    assert "14 is the largest k tried" in choice.notes[-1]


def test_a_sample_is_declared_and_the_model_and_error_use_all_rows():
    X = grid(5, each=600)
    choice = nube.choose_k(X, max_samples=500, random_state=0)
    assert (choice.k, len(choice.model.labels_)) == (5, 3000)
    assert "500 of the 3,000 rows" in choice.notes[-1]
    assert choice.table["error"][3] == pytest.approx(choice.model.inertia_, rel=0.03)


@pytest.mark.filterwarnings("error")
def test_repeated_rows_end_the_sweep_at_the_number_of_distinct_ones():
    X = np.repeat([[0.1, 0.7], [1.3, -0.9], [5.9, 2.3], [0.3, 4.1]], 20, axis=0)
    choice = nube.choose_k(X, random_state=0)
    assert (choice.k, choice.has_clusters) == (4, True)
    assert choice.table["k"].tolist() == [2, 3, 4]
    assert "too few distinct rows" in choice.notes[-1]


def test_a_lone_outlier_is_pointed_out_and_is_no_cluster():
    X = np.vstack([np.random.default_rng(0).normal(size=(200, 3)), [[500, 0, 0]]])
    choice = nube.choose_k(X, range(2, 7), random_state=0)
    assert not choice.has_clusters
    assert any("outlier" in note for note in choice.notes)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [3, 4, 9])
def test_tiny_tables_work(rows):
    choice = nube.choose_k(np.arange(rows)[:, None] ** 2, random_state=0)
    assert 2 <= choice.k < rows
    assert len(set(choice.model.labels_)) == choice.k


@pytest.mark.parametrize(
    "change",
    [sparse.csr_array, np.float32, lambda X: X + 1e9, lambda X: X * 1e20, lambda X: X * 1e-9],
)
def test_form_origin_and_unit_do_not_matter(change):
    choice = nube.choose_k(change(grid(5)), random_state=0)
    assert (choice.k, choice.has_clusters) == (5, True)


def test_a_seed_gives_the_same_bits_on_any_threads(penguins):
    one, many = (nube.choose_k(penguins, random_state=1, n_jobs=n_jobs) for n_jobs in (1, 3))
    for name, values in one.table.items():
        assert_array_equal(values, many.table[name])
    assert_array_equal(one.model.cluster_centers_, many.model.cluster_centers_)


def test_it_prints_as_a_table_and_is_silent_unless_verbose(capsys):
    choice = nube.choose_k(grid(3), [2, 3, 4], random_state=0)
    assert capsys.readouterr() == ("", "")
    verdict, *_, heading, two, three, _ = str(pickle.loads(pickle.dumps(choice))).splitlines()
    assert verdict.startswith("k = 3 (runners-up: ")
    assert heading.split() == list(choice.table)
    assert (two.split()[-1], three.split()[-1]) == ("runner-up", "chosen")
    nube.choose_k(grid(3), [2, 3, 4], verbose=True)
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.eye(2), {}, "at least 3 rows"),
        (np.ones((30, 2)), {}, "all the same"),
        (np.eye(2)[[0, 1] * 9], {"ks": [3, 4]}, "fewer than 3 distinct rows"),
        (pd.DataFrame({"depth": [1, 2, np.nan, 4]}), {}, "depth"),
        (np.eye(5), {"ks": []}, "ks is empty"),
        (np.eye(5), {"ks": [0, 2]}, "each of ks"),
        (np.eye(5), {"ks": [2.5]}, "each of ks"),
        (np.eye(5), {"ks": range(2, 10**12)}, "ks holds 5"),
        (np.eye(5), {"max_samples": 2}, "max_samples"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        nube.choose_k(X, **options)


def test_a_single_number_is_not_a_list_of_ks():
    with pytest.raises(TypeError, match="range"):
        nube.choose_k(np.eye(5), 3)


def test_rows_spread_evenly_over_a_curved_sheet_have_no_clusters():
    X = make_s_curve(1000, random_state=0)[0]
    assert not nube.choose_k(X, range(10, 15), random_state=0).has_clusters

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp, ndtri_exp

import nube
from nube import describe_clusters

FIGURES = ["test_value", "value", "overall", "deviation", "p_value"]


def shoppers():
    """Two groups of 100: one spends much and goes by car, the other is young."""
    random, first = np.random.default_rng(0), np.arange(200) < 100
    return first.astype(int), pd.DataFrame(
        {
            "spend": random.lognormal(np.where(first, 7, 3)),
            "age": random.normal(np.where(first, 50, 35), 10),
            "noise": random.normal(size=200),
            "car": np.where(first ^ (random.random(200) < 0.03), "yes", "no"),
        }
    )


def test_the_figures_match_factominers_catdes(some_birds, factominer):
    found = describe_clusters(some_birds.drop(columns="species"), some_birds["species"])
    table = pd.DataFrame(found.table)
    table["category"] = table["category"].replace("(missing)", "NA")
    table["key"] = (table["column"] + "=" + table["category"]).fillna(table["column"])
    table, expected = table.set_index(["cluster", "key"]), factominer["catdes"]
    assert list(found) == list(expected["numbers"])
    for species in found:
        for key, (test, mean, overall, _, deviation, p) in expected["numbers"][species].items():
            row = table.loc[species, key][FIGURES]
            assert_allclose(row.to_numpy(float), [test, mean, overall, deviation, p], rtol=1e-8)
        for key, (_, share, overall, p, test) in expected["categories"][species].items():
            row = table.loc[species, key][["value", "overall", "p_value", "test_value"]]
            assert_allclose(row.to_numpy(float), [share / 100, overall / 100, p, test], rtol=1e-8)


def test_a_test_value_outlives_its_p_value():
    labels = np.arange(6000) % 2
    answers = np.where(labels ^ (np.arange(6000) < 600), "a", "b")[:, None]
    trait = next(t for t in describe_clusters(answers, labels)[1].traits if t.category == "a")
    logs = stats.hypergeom.logpmf(np.arange(2700, 3001), 6000, 3000, 3000)
    assert trait.p_value == 0
    assert trait.test_value == pytest.approx(-ndtri_exp(logsumexp(logs, b=[0.5] + [1] * 300)))


def test_effects_are_in_deviations_of_the_values_and_of_their_ranks():
    labels, table = shoppers()
    table.loc[::7, "spend"] = np.nan
    trait = next(t for t in describe_clusters(table, labels)[0].traits if t.column == "spend")
    for effect, x in (
        (trait.effect_size, table["spend"]),
        (trait.rank_effect, table["spend"].rank()),
    ):
        assert effect == pytest.approx((x[labels == 0].mean() - x.mean()) / x.std(ddof=0))


def test_names_come_from_the_clustered_columns_and_the_others_are_marked():
    labels, table = shoppers()
    assert describe_clusters(table, labels)[0].name == "No car, low spend"
    found = describe_clusters(table, labels, supplementary=["car"])
    assert [each.name for each in found.values()] == ["Low spend and age", "High spend and age"]
    assert {t.column: t.supplementary for t in found[1].traits} == {
        "car": True,
        "spend": False,
        "age": False,
    }
    mean, overall = table["age"][:100].mean(), table["age"].mean()
    assert f"high age ({mean:.1f} against {overall:.1f})" in found[1].sentence
    assert "left out: car (" in found[1].sentence
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


def test_n_means_no_only_beside_yes():
    labels = np.arange(60) % 2
    for other, name in (("Y", "No x0"), ("S", "x0: N")):
        assert describe_clusters(np.where(labels, other, "N")[:, None], labels)[0].name == name


def test_a_cluster_that_is_low_in_skewed_amounts_is_called_low():
    random, labels = np.random.default_rng(0), (np.arange(1000) < 300).astype(int)
    amounts = random.lognormal(3 * labels[:, None], 2, size=(1000, 6))
    low = describe_clusters(amounts, labels)[0]
    assert max(abs(trait.effect_size) for trait in low.traits) < 0.3
    assert low.name.startswith("Low overall")


def test_typical_rows_are_nearest_their_clusters_mean():
    labels, table = shoppers()
    table.index = [f"shopper {i}" for i in range(200)]
    scores = nube.FAMD().fit_transform(table)
    for points, space in ((None, scores), (scores[:, 1:3], scores[:, 1:3])):
        found = describe_clusters(table, labels, points=points, n_typical=3)[0]
        nearest = 100 + np.linalg.norm(space[100:] - space[100:].mean(0), axis=1).argsort()[:3]
        assert found.typical_rows == nearest.tolist()
        assert found.typical_names == table.index[nearest].tolist()


@pytest.mark.filterwarnings("error")
def test_columns_that_say_nothing_give_no_traits():
    table = pd.DataFrame(
        {"same": [0.1] * 9, "empty": np.nan, "word": "a", "one": [1] + [np.nan] * 8}
    )
    for labels in (np.arange(9) % 2, np.zeros(9)):
        cluster = describe_clusters(table, labels)[0]
        assert (cluster.traits, cluster.name[:18]) == ([], "No distinct traits")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": [0, 1]}, "labels has 2 entries"),
        ({"supplementary": "cars"}, "supplementary lists 'cars'"),
        ({"supplementary": range(4)}, "need points"),
        ({"names": ["a"]}, "names has shape"),
        ({"points": np.eye(3)}, "points has 3 rows"),
        ({"n_typical": -1}, "n_typical"),
    ],
)
def test_bad_input_is_named(options, message):
    labels, table = shoppers()
    with pytest.raises(ValueError, match=message):
        describe_clusters(table, **{"labels": labels} | options)


def test_clusters_that_differ_only_in_degree_get_names_of_their_own():
    labels = np.arange(4000) % 8
    found = describe_clusters(pd.DataFrame({"age": 20.0 + 10 * labels}), labels)
    assert [found[7].name, found[6].name] == ["age around 90.0", "age around 80.0"]
    assert len({cluster.name for cluster in found.values()}) == 8


def test_a_cluster_of_nearly_all_rows_is_named_against_the_rest():
    labels = (np.arange(1000) < 50).astype(int)
    income = np.random.default_rng(0).normal(10 * labels)
    most = describe_clusters(pd.DataFrame({"income": income}), labels)[0]
    assert abs(most.traits[0].rank_effect) < 0.3
    assert (most.name, most.sentence[:14]) == ("Low income", "Has low income")


def test_a_cluster_between_the_others_is_named_by_what_parts_them():
    labels = np.repeat([0, 1, 1, 1, 2], 100)
    table = pd.DataFrame({"noise": np.arange(500) % 7, "age": 20 * labels + np.arange(500) % 5})
    names = [cluster.name for cluster in describe_clusters(table, labels).values()]
    assert names == ["Low age", "Middling age", "High age"]


def test_namesakes_are_told_apart_by_a_trait_of_their_own():
    labels = np.arange(400) % 8
    table = pd.DataFrame({"age": labels < 2, "pay": labels < 2, "debt": labels % 2}, dtype=float)
    found = describe_clusters(table, labels)
    assert [found[0].name, found[1].name] == ["Low debt, high age", "High debt and age"]


def test_long_questions_keep_the_words_that_matter():
    lead = "How far do you agree with the following statement: "
    endings = ["I do not trust my bank", "I pay with my telephone", "I save every month"]
    labels = np.arange(90) % 3
    table = pd.DataFrame({lead + text: 1.0 * (labels == j) for j, text in enumerate(endings)})
    first, second, third = (cluster.name for cluster in describe_clusters(table, labels).values())
    assert "not trust" in first and "telephone" in second and "save every month" in third


@pytest.mark.parametrize("seed", range(20))
def test_names_differ_without_their_brackets_and_fit_on_a_card(seed):
    random = np.random.default_rng(seed)
    titles = ["size (cm)", "size (in)", "the_number_of_days_since_the_customer_last_bought_a_thing"]
    table = pd.DataFrame(random.lognormal(size=(300, 3)), columns=titles)
    table["Which of these best describes the place where you live?"] = random.choice(
        ["In the countryside, far from the nearest town or village", "city (big)", "city (small)"],
        300,
    )
    table = table.iloc[:, random.permutation(4)[: 1 + seed % 4]]
    points = nube.FAMD().fit_transform(table) + random.normal(0, 0.1, (300, 1))
    labels = nube.KMeans(2 + seed % 11, random_state=0).fit_predict(points)
    names = [cluster.name for cluster in describe_clusters(table, labels).values()]
    assert len({re.sub(r" \(.*?\)", "", name) for name in names}) == len(names)
    assert not [name for name in names if "…" in name or len(name.split(", part ")[0]) > 72]


def test_a_grids_columns_are_called_by_their_items():
    seen = "Which of the following places have you visited in the past year? Tick all. - "
    liked = "How much do you like each of the following places, on the whole? - "
    titles = [f"{seen}Oslo", f"{liked}Oslo", f"{liked}Quito"]
    labels = np.arange(90) % 3
    table = pd.DataFrame({title: 1.0 * (labels == j) for j, title in enumerate(titles)})
    names = [cluster.name.split(", ")[0] for cluster in describe_clusters(table, labels).values()]
    assert "visited" in names[0] and "like" in names[1] and names[2] == "High Quito"


def test_a_name_says_no_fact_twice_and_nothing_of_gaps():
    labels = np.arange(90) % 3
    table = pd.DataFrame({"spend": np.where(labels == 0, 0, 5) + np.arange(90) % 7})
    for column in ("backup", "films"):
        table[column] = np.where(labels == 0, "offline", "online")
    table["note"] = np.where((labels == 0) | (np.arange(90) == 1), None, "seen")
    assert describe_clusters(table, labels)[0].name == "backup: offline, low spend"


def test_a_cluster_is_not_low_overall_if_a_leading_trait_is_high():
    is_keeper = np.arange(200) < 40
    shifts = np.outer(is_keeper, [-9, 6, *[-1.5] * 8])
    table = pd.DataFrame(shifts + np.random.default_rng(0).normal(size=(200, 10))).add_prefix("x")
    assert describe_clusters(table, is_keeper.astype(int))[1].name.lower() == "low x0, high x1"

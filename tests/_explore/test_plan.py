"""plan.toml: what it records, what an edit does, and how a mistake is named."""

import re

import numpy as np
import pandas as pd
import pytest
import tomlkit
from numpy.testing import assert_allclose

import nube


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    """A file that needs most kinds of decision."""
    random, kinds = np.random.default_rng(0), np.arange(90) % 3
    height = (160 + 12 * kinds + random.normal(size=90)).round(1)
    table = pd.DataFrame(
        {
            "id": [f"C{row:04}" for row in range(90)],
            'the "height"': [f"{x} cm".replace(".", ",") for x in height],
            "reach": np.where(np.arange(90) % 30, (1.1 * height).round(), -999).astype(int),
            "spent": random.lognormal(5 + kinds, 1.5).round(),
            "happy": np.array(["Never", "Sometimes", "Always"])[kinds],
            "cup": np.array(["jug", "mug", "urn"])[kinds],
            "travel": [",".join(np.array([*"abcd"])[x]) for x in random.random((90, 4)) < 0.5],
            "secret": random.normal(size=90).round(1),
        }
    )
    path = tmp_path_factory.mktemp("export") / "t.csv"
    path.write_text(f"Members\n{table.to_csv(index=False, sep=';')}", encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def first(quickly, export):
    return quickly(export, exclude="secret", categories="all")


def edited(result, **columns):
    plan = tomlkit.parse(result.plan)
    for name, keys in columns.items():
        plan["columns"][name].update(keys)
    return plan.as_string()


def test_it_records_each_decision_with_its_reason(first):
    plan = tomlkit.parse(first.plan)
    assert plan.unwrap()["reading"].items() >= {"separator": ";", "header_row": 2}.items()
    columns = plan["columns"]
    assert columns['the "height"']["unit"] == "cm" and columns["reach"]["gaps"] == [-999]
    assert columns["spent"]["transform"] == "log"
    assert columns["happy"]["levels"] == ["Never", "Sometimes", "Always"]
    assert all(column["role"].trivia.comment.endswith(".") for column in columns.values())
    assert "secret" not in first.plan and first.model.plan == first.plan


def test_it_repeats_the_run_exactly(quickly, export, first, tmp_path):
    first.write(tmp_path / "a")
    quickly(export, plan=tmp_path / "a" / "plan.toml").write(tmp_path / "b")
    for name in ("rows.csv", "scores.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    assert tomlkit.parse((tmp_path / "b/plan.toml").read_text("utf-8")) == tomlkit.parse(first.plan)
    assert "secret" not in (tmp_path / "b/report.html").read_text("utf-8")


def test_without_flags_even_the_comments_come_back(quickly, export):
    result = quickly(export)
    again = quickly(export, plan=result.plan)
    assert again.plan == result.plan and again.findings == result.findings


@pytest.mark.filterwarnings("ignore:spent is far outside")
def test_each_key_of_a_column_can_be_changed(quickly, export, first):
    plan = edited(
        first,
        cup={"role": "ordered", "levels": ["mug", "jug", "urn"]},
        happy={"role": "category"},
        spent={"transform": "none", "gaps": [first.measurements["spent"][0]]},
        travel={"role": "ignore"},
    ).replace('unit = "cm"', 'unit = "m"')
    result = quickly(export, plan=plan)
    assert result.measurements["cup"][:3].to_list() == [2, 1, 3]
    assert (list(result.model.categories), result.model.logarithms) == (["happy"], None)
    assert_allclose(100 * result.measurements['the "height"'], first.measurements['the "height"'])
    assert result.rows["flag"][0] == "2 gaps filled"
    assert result.model.apply(export)["PC1"].equals(result.rows["PC1"])


@pytest.mark.parametrize("side", [None, "category"])
def test_a_weight_of_three_counts_as_three_copies(quickly, groups, side):
    table = groups.assign(side=["east", "west"] * 60) if side else groups
    own = '[columns.side]\nrole = "category"\n' if side else ""
    options = {"components": 3 + bool(side), "k": 2}
    weighted = quickly(table, plan=f"{own}[columns.a]\nweight = 3\n", **options)
    copies = table.assign(a2=table["a"], a3=table["a"])
    famd = nube.FAMD(options["components"]).fit(copies)
    assert_allclose(weighted.model.pca.explained_variance_, famd.explained_variance_)
    assert_allclose(abs(weighted.rows["PC1"]), abs(famd.transform(copies)[:, 0]))


def test_flags_override_it(quickly, export, first):
    options = {"k": 2, "transform": "none", "categories": "none", "include": "secret"}
    model = quickly(export, plan=first.plan, describe="reach", **options).model
    assert model.columns == ['the "height"', "spent", "happy", "secret"]
    assert (len(model.cluster_numbers), model.logarithms) == (2, None)


def test_a_column_that_it_does_not_list_is_excluded_or_guessed(quickly, groups):
    plan, wider = quickly(groups).plan, groups.assign(d=np.arange(120) ** 0.5)
    assert quickly(wider, plan=plan).model.columns == [*"abc"]
    assert quickly(wider, plan=plan.replace('= "exclude"', '= "guess"')).model.columns == [*"abcd"]


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("[cluster]\nk = 3", "cluster is not a key of a plan. Did you mean clusters?"),
        ("k = 3", "It belongs under [clusters]"),
        ('[clusters]\nk = "three"', "clusters.k must be an integer"),
        ("[clusters]\nk = 500", "the plan's clusters.k must be below"),
        ('[clusters]\nmethod = "magic"', "clusters.method must be one of 'kmeans'"),
        ('[clusters.names]\nfirst = "Us"', "clusters.names.first must be a cluster's number"),
        ('[clusters.names]\n9 = "Us"', "clusters.names.9 is not one of the 3 clusters"),
        ('[clusters.names]\n1 = "Us"\n2 = "Us"', "clusters.names has 'Us' twice"),
        ('[columns.a]\nrole = "mesure"', "columns.a.role must be one of 'measure'"),
        (
            "[columns.a]\nwieght = 2",
            "columns.a.wieght is not a key of a plan. Did you mean weight?",
        ),
        ("[columns.a]\nweight = -1", "columns.a.weight must be a number above 0"),
        ('[columns."no such"]\nrole = "ignore"', "columns.\"no such\" names 'no such'"),
        ('[columns.side]\nrole = "measure"', "columns.side.role is 'measure', but"),
        ('[columns.side]\nrole = "ordered"', "columns.side.levels must list"),
        ("columns = 3", "columns must be a table"),
        ("[rows]\nwithin = [{ cluster = 1 }]", "rows.within.of must be"),
        ("[rows]\nsplit = 7", "rows.split is 7, but there are 3 clusters"),
        ("[reading\n", "line 1"),
    ],
)
def test_a_mistake_is_named_with_its_key(quickly, groups, plan, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        quickly(groups.assign(side=["east", "west"] * 60), plan=f"{plan}\n")


def test_names_follow_their_clusters_when_the_sizes_change(quickly, groups):
    groups = groups.assign(kind=np.resize(["A", "B", "C"], 120))
    old, new = (groups.drop(x, errors="ignore") for x in ([0, 3, 1], [*range(2, 60, 3), 1, 4, 7]))
    result = quickly(old, truth="kind")
    assert "cluster_name" not in result.rows
    kinds = result.rows.groupby("cluster")["kind"].first()
    plan = result.plan + "".join(f'{number} = "{kind}"\n' for number, kind in kinds.items())

    again = quickly(new, plan=plan)
    assert again.rows.groupby("cluster")["kind"].first().tolist() != kinds.tolist()
    assert again.rows["cluster_name"].tolist() == new["kind"].tolist()
    assert again.model.apply(groups)["cluster_name"].tolist() == groups["kind"].tolist()

    moved = new.assign(a=new["a"].mask(new["kind"] == "A", new["a"] - 30))
    lost = quickly(moved, plan=plan)
    assert "like the one called 'A'" in lost.warnings[0]
    assert "A" not in set(lost.rows["cluster_name"])

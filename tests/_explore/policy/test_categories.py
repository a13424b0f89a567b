import numpy as np
import pytest
from numpy.testing import assert_allclose

import nube

pytestmark = pytest.mark.filterwarnings("error")
HABITS = [f"habit {j}" for j in range(5)]


def test_a_survey_is_clustered_on_its_answers_and_the_saved_model_repeats_it(
    quickly, survey, tmp_path
):
    survey.loc[:5, "habit 0"] = None
    result = quickly(survey, truth="kind")
    assert (result.verdict, result.k, result.warnings) == ("groups", 3, [])
    assert result.scores["adjusted_rand"] > 0.9
    assert result.model.columns == ["age", *HABITS]
    assert "5 of the 6 usable columns" in result.plan
    assert {each.name.split()[-1] for each in result.clusters.values()} == {
        "tea",
        "coffee",
        "water",
    }

    result.write(tmp_path)
    survey.to_csv(tmp_path / "new.csv", index=False)
    placed = nube.load(tmp_path / "model.nube").apply(tmp_path / "new.csv")
    assert placed["cluster"].to_list() == result.rows["cluster"].tolist()
    assert placed["flag"][0] == "1 gap filled"
    assert_allclose(placed["PC1"], result.rows["PC1"])

    assert_allclose(result.model.pca.transform(result.prepared)[:, 0], result.rows["PC1"])


def test_leaving_most_of_the_table_out_gets_a_warning_unless_it_was_asked_for(quickly, survey):
    asked = quickly(survey, truth="kind", categories="none")
    assert (asked.model.columns, asked.warnings) == (["age"], [])
    warning = quickly(survey, truth="kind", scale=False).warnings[0]
    assert "small part of the table: age, and not on 5 other columns" in warning


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ({"columns": "age"}, ["age"]),
        ({"scale": False}, ["age"]),
        ({"columns": HABITS[:2]}, HABITS[:2]),
    ],
)
def test_options_that_were_spelled_out_keep_their_meaning(quickly, survey, options, columns):
    assert quickly(survey, truth="kind", **options).model.columns == columns


def test_a_few_categories_count_only_if_they_go_together(quickly, survey):
    random = np.random.default_rng(1)
    table = survey[HABITS[:3]].assign(**{f"x{j}": random.normal(size=150) for j in range(5)})
    assert list(quickly(table).model.categories) == HABITS[:3]
    shuffled = table.assign(**{name: random.permutation(table[name]) for name in HABITS[:3]})
    assert quickly(shuffled).model.categories is None


def test_codes_are_categories_by_their_name_or_on_request(quickly, groups):
    table = groups.assign(region=np.arange(120) % 3 + 1, shelf=np.arange(120) % 4)
    result = quickly(table)
    assert result.model.columns == ["a", "b", "c", "shelf"]
    traits = {(t.column, t.category, t.supplementary) for t in result.clusters[1].traits}
    assert {("region", "1", True), ("a", None, False)} <= traits

    model = quickly(table, categories="shelf").model
    assert model.categories == {"shelf": ["0", "1", "2", "3"]}
    with pytest.warns(UserWarning, match="shelf has a category .* row 2, starting with '9'"):
        placed = model.apply(table.head(2).assign(shelf=[0.0, 9.0]))
    assert placed["flag"].fillna("").tolist() == ["", "new category: shelf"]
    assert placed["PC1"][0] == pytest.approx(model.apply(table.head(1))["PC1"][0])


def test_answers_and_rare_categories_take_no_part_and_bands_share_a_weight(quickly, survey):
    table = survey.rename(columns={"kind": "label"}).assign(
        decade=[f"{age // 10}0s or so" for age in survey["age"]], odd=["no"] * 149 + ["yes"]
    )
    result = quickly(table)
    assert result.model.columns == ["age", *HABITS, "decade"]
    assert result.plan.count("weight = 0.5") == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"categories": "habbit 1"}, "categories names 'habbit 1'.*auto, all and none"),
        ({"categories": ["all", "none"]}, "both all and none"),
        ({"categories": "all", "scale": False}, "scale=False cannot"),
        ({"transform": "habit 1"}, "'habit 1', which is not a measurement"),
        ({"names": "who"}, "names names 'who'"),
        ({"rotation": "promax"}, "rotation must be"),
        ({"components": "few"}, "components must be"),
        ({"components": 13}, "at most 12"),
    ],
)
def test_bad_options_are_named_as_keywords(quickly, survey, options, message):
    with pytest.raises(ValueError, match=message):
        quickly(survey, **options)

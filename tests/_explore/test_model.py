import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose

import nube

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def birds(penguins):
    return pd.read_csv(penguins).head(3)


def test_with_model_rows_the_training_rows_land_where_they_were(penguins, birds, tmp_path):
    explored = nube.explore(penguins, truth="species", k=3, model_rows=True)
    explored.write(tmp_path)
    with pytest.warns(UserWarning, match="rows 5 and 273"):
        rows = nube.load(tmp_path / "model.nube").apply(penguins)
    assert rows.equals(explored.rows)
    assert_allclose(explored.model.apply(birds)["tsne_x"], explored.rows["tsne_x"][:3])


def test_the_training_rows_get_their_clusters_and_scores_again(explored, penguins, tmp_path):
    explored.write(tmp_path)
    with pytest.warns(UserWarning, match="rows 5 and 273"):
        rows = nube.load(tmp_path / "model.nube").apply(penguins)
    assert rows.drop("tsne_x", "tsne_y").equals(explored.rows.drop("tsne_x", "tsne_y"))


def test_columns_are_matched_by_name(explored, birds):
    shuffled = birds.iloc[:, ::-1].drop(columns="species").assign(extra=1)
    shuffled.columns = shuffled.columns.str.replace("_", " ").str.title()
    assert_allclose(explored.model.apply(shuffled)["PC1"], explored.rows["PC1"][:3])
    with pytest.raises(ValueError, match="lacks: 'body_mass_g'"):
        explored.model.apply(birds.drop(columns="body_mass_g"))


def test_a_median_that_was_asked_for_fills_new_gaps_too(quickly, birds, penguins):
    model, median = (
        quickly(penguins, fill="median").model,
        pd.read_csv(penguins)["body_mass_g"].median(),
    )
    rows = model.apply(birds.assign(body_mass_g=np.nan))
    assert_allclose(rows["PC1"], model.apply(birds.assign(body_mass_g=median))["PC1"])
    assert (rows["flag"] == "1 gap filled").all()


@pytest.fixture(scope="module")
def weighed(quickly):
    """A model whose clusters rest on one column, which was written as `spell` writes it."""

    def fitted(spell, **options):
        weights = np.resize([20, 44, 50, 80], 60) + np.random.default_rng(0).normal(size=60).round(
            1
        )
        return quickly(pl.DataFrame({"w": [*map(spell, weights)]}), k=3, **options).model

    return fitted


@pytest.mark.parametrize(
    ("spell", "same", "refused"),
    [
        ("{} lb".format, ["44 lb", "19.958064 kg", "704 oz", "44"], ["44 cm", "$44"]),
        ("${}".format, ["$44", "44", "$0.044K"], ["€44", "44 kg"]),
        ("{}%".format, ["44%", "44", "440‰"], ["0.44"]),
        (lambda w: f"{w}K" if w > 30 else f"{1000 * w:.0f}", ["44K", "44000", "0.044M"], ["44%"]),
        ("{}K".format, ["44K", "0.044M"], ["44000"]),
        (lambda w: f"{int(w)}:30", ["44:30", "0:44:30", "44.5 min", "44m 30s"], ["44 kg"]),
    ],
)
def test_another_unit_is_converted_or_refused(weighed, spell, same, refused):
    model = weighed(spell)
    scores = [model.apply(pl.DataFrame({"w": [cell]}))["PC1"][0] for cell in same]
    assert_allclose(scores, scores[0], rtol=1e-6)
    assert -1 < scores[0] < 0
    for cell in refused:
        with pytest.raises(ValueError, match=r"^w was .* in training"):
            model.apply(pl.DataFrame({"w": [cell]}))


def test_the_decimal_mark_is_the_trainings_unless_the_new_file_shows_another(weighed):
    model = weighed(lambda w: f"{100 * w:,.0f}", decimal=".")
    batches = (["5000"], ["5,000"], ["5.000", "4.999,5"])
    assert len({model.apply(pl.DataFrame({"w": cells}))["PC1"][0] for cells in batches}) == 1


def test_a_code_for_a_gap_is_remembered_for_its_own_column_alone(quickly, groups):
    model = quickly(groups.assign(a=groups["a"].mask(groups.index < 4, -200))).model
    with pytest.warns(UserWarning, match="b is far outside"):
        flags = model.apply(pd.DataFrame({"a": [-200, 0], "b": [8, -200], "c": [0, 0]}))["flag"]
    assert flags.tolist() == ["1 gap filled", "far outside the training data: b"]


def test_a_new_file_may_be_laid_out_as_the_training_file_or_plainly(quickly, groups, text_file):
    table = groups.rename(columns={"a": "größe"}).round(2)
    names, body = table.to_csv(index=False, sep=";").split("\n", 1)
    path = text_file(f"Messung\n{names}\ncm;kg;s\n{body}", encoding="cp1252")
    result = quickly(path, encoding="cp1252")
    for source in (path, text_file(table.to_csv(index=False), "plain.csv")):
        assert result.model.apply(source)["PC1"].equals(result.rows["PC1"])


def test_kilograms_are_flagged(explored, birds):
    with pytest.warns(UserWarning, match="body_mass_g is far outside .* rows 1 and 3"):
        rows = explored.model.apply(birds.assign(body_mass_g=[3.75, 3800, 3.25]))
    assert rows["flag"].notna().tolist() == [True, False, True]


def test_one_wild_row_does_not_spoil_the_others(explored, birds):
    with pytest.warns(UserWarning, match="far outside"):
        rows = explored.model.apply(birds.assign(body_mass_g=[1e308, 3800, 3250]))
    assert_allclose(rows["tsne_x"][1:], explored.model.apply(birds)["tsne_x"][1:])


def test_an_impossible_mix_of_ordinary_values_is_flagged():
    rng = np.random.default_rng(0)
    line = np.repeat([0, 10], 50)[:, None] + rng.normal(size=(100, 2))
    model = nube.explore(line, k=2, components=1, tsne=False).model
    with pytest.warns(UserWarning, match="Far from every cluster: row 2"):
        rows = model.apply(np.array([[10, 10], [0, 10]]))
    assert rows["flag"].to_list() == [None, "far from every cluster"]


def test_empty_rows_are_kept_and_get_no_cluster(explored, text_file):
    header = "bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g"
    with pytest.warns(UserWarning, match="No cluster for rows 2, 3 and 4"):
        rows = explored.model.apply(text_file(f"{header}\nNA,NA,NA,NA\n40,,,\n,,,\n"))
    assert rows["flag"].to_list() == ["empty", "too many gaps", "empty"]
    assert rows["cluster"].count() == 0


def test_the_training_code_for_a_gap_is_remembered(penguins, birds):
    model = nube.explore(penguins, k=3, tsne=False, missing="-999").model
    assert (model.apply(birds.assign(body_mass_g=-999))["flag"] == "1 gap filled").all()


def test_a_model_without_its_map_gives_no_positions(explored, birds, tmp_path):
    explored.write(tmp_path, model_map=False)
    rows = nube.load(tmp_path / "model.nube").apply(birds)
    assert "tsne_x" not in rows
    assert rows["cluster"].tolist() == explored.rows["cluster"][:3].to_list()


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_scikit_learns_global_output_changes_nothing(penguins, output):
    table = pl.read_csv(penguins, null_values="NA").gather_every(6)
    plain = nube.explore(table)
    with sklearn.config_context(transform_output=output):
        result = nube.explore(table)
        placed = result.model.apply(table.head())
        assert result._repr_html_() == plain._repr_html_()
    assert result.rows.equals(plain.rows)
    assert placed.equals(plain.model.apply(table.head()))

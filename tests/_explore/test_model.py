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


def test_gaps_get_the_training_fill(explored, birds, penguins):
    rows = explored.model.apply(birds.assign(body_mass_g=np.nan))
    median = pd.read_csv(penguins)["body_mass_g"].median()
    assert_allclose(rows["PC1"], explored.model.apply(birds.assign(body_mass_g=median))["PC1"])
    assert (rows["flag"] == "1 gap filled").all()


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

"""The model can be handed over: it holds no row, and still places new ones."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from nube._explore.fit.landmarks import find_landmarks

PLANE = ["tsne_x", "tsne_y"]


def test_no_rows_score_position_or_label_is_in_the_file_or_a_pickle(quickly, groups, tmp_path):
    for model_rows in (False, True):
        result = quickly(groups, tsne=True, model_rows=model_rows)
        result.write(tmp_path)
        values = result.rows[["PC1", "PC2", "tsne_x"]].to_numpy().ravel()
        for content in ((tmp_path / "model.nube").read_bytes(), pickle.dumps(result.model)):
            assert {value.tobytes() in content for value in values if value} == {model_rows}
        assert hasattr(result.model.kmeans, "labels_") == model_rows


def test_the_ends_of_the_ranges_are_no_rows_values(quickly, groups):
    model = quickly(groups).model
    assert (model.lowest < groups.min()).all() and (model.highest > groups.max()).all()
    assert (model.highest - groups.max() <= groups.std() / 2).all()


@pytest.mark.parametrize("rows", [15, 29, 200])
@pytest.mark.parametrize("spread", [0, 1])
def test_each_landmark_averages_five_rows_of_one_cluster_that_are_in_no_other(rows, spread):
    positions, labels = (
        spread * np.random.default_rng(0).normal(size=(rows, 2)),
        np.arange(rows) % 3,
    )
    # The average of an identity matrix's rows says which rows they were.
    shares, places, owners = find_landmarks(np.eye(rows), positions, labels, np.zeros((3, rows)))
    assert (shares > 0).sum(axis=1).min() >= 5
    assert_array_equal((shares > 0).sum(axis=0), 1)
    assert_allclose(places, shares @ positions)
    assert_allclose(owners, shares @ labels)


@pytest.mark.filterwarnings("ignore:Far from every cluster")
@pytest.mark.parametrize("rows", [9, 12, 21, 90])
def test_new_rows_land_in_their_own_clusters_island(quickly, groups, rows):
    result = quickly(groups[:rows], k=3, tsne=True, scale=False)
    placed = result.model.apply(groups[90:] * 0.9)
    nearest = cdist(placed[PLANE], result.rows[PLANE]).argmin(axis=1)
    assert_array_equal(result.rows["cluster"].to_numpy()[nearest], placed["cluster"])
    assert_allclose(result.model.apply(groups[90:91] * 0.9)[PLANE], placed[PLANE][:1])


def test_the_training_rows_land_near_their_places(explored):
    rows = explored.rows.drop_nulls("cluster")
    before, after = (x[PLANE].to_numpy() for x in (rows, explored.model.apply(rows[:, :8])))
    assert np.median(np.linalg.norm(after - before, axis=1)) < 0.03 * np.ptp(before, axis=0).max()


def test_a_cluster_of_one_row_keeps_its_row_and_does_not_give_it_away(quickly, groups):
    groups.loc[4] = [61.7, -43.2, 52.9]
    result = quickly(groups, k=4, keep_unusual=True, tsne=True)
    model, row = result.model, result.rows.loc[[4], ["PC1", "PC2", "PC3"]].to_numpy()
    assert result.clusters[4].size == 1
    assert cdist(row, np.vstack([model.kmeans.cluster_centers_, model.landmarks[0]])).min() > 0.01
    # The scores add up to zero, so exact centres of the others would leave the row over.
    sizes = np.array([result.clusters[number].size for number in model.cluster_numbers])
    assert np.linalg.norm((sizes * (sizes > 1)) @ model.kmeans.cluster_centers_ + row) > 0.01
    placed = model.apply(groups)
    assert placed["cluster"].equals(result.rows["cluster"]) and placed["flag"].isna().all()
    width = np.ptp(result.rows[PLANE].to_numpy(), axis=0).max()
    assert 0 < cdist(placed[PLANE][4:5], result.rows[PLANE][4:5]) < width / 40


def test_rare_categories_are_not_among_the_levels(quickly, survey):
    survey.loc[:2, "habit 0"] = "what Ann Other brews"
    table = survey.assign(email=[f"p{row % 50}@clinic.test" for row in range(150)])
    model = quickly(table).model
    assert model.categories["habit 0"] == ["coffee", "tea", "water"]
    assert b"Ann Other" not in pickle.dumps(model) and b"clinic" not in pickle.dumps(model)
    with pytest.warns(UserWarning, match="rare or absent in training"):
        placed = model.apply(pd.DataFrame(table[:4]))
    assert placed["flag"].notna().tolist() == [True, True, True, False]

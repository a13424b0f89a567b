import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

import nube

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def blobs(rows=60):
    noise = np.random.default_rng(0).normal(size=(rows, 3))
    return pd.DataFrame(noise + 12 * np.eye(3)[np.arange(rows) % 3], columns=["a", "b", "c"])


@pytest.fixture
def quickly(quickly):
    return lambda table, **options: quickly(table, **{"k": 3, **options})


def test_penguins_match_the_same_steps_in_scikit_learn(explored, penguins):
    birds = pd.read_csv(penguins).dropna(subset=MEASUREMENTS)
    X = birds[MEASUREMENTS]
    points = PCA().fit_transform((X - X.mean()) / X.std())
    reference = KMeans(3, n_init=20, random_state=0).fit(points)

    rows = explored.rows.drop_nulls("cluster")
    assert explored.model.columns == MEASUREMENTS
    assert_allclose(rows["PC1", "PC2", "PC3", "PC4"].to_numpy(), points, atol=1e-9)
    assert metrics.adjusted_rand_score(reference.labels_, rows["cluster"]) == 1
    assert (np.diff(np.bincount(rows["cluster"])[1:]) < 0).all()
    expected = {
        "squared_error": reference.inertia_,
        "silhouette": metrics.silhouette_score(points, reference.labels_),
        "adjusted_rand": metrics.adjusted_rand_score(birds["species"], reference.labels_),
    }
    assert {name: explored.scores[name] for name in expected} == pytest.approx(expected)


def test_the_written_rows_are_the_input_with_columns_added(explored, penguins, tmp_path):
    explored.write(tmp_path / "a" / "b")
    written = (tmp_path / "a/b/rows.csv").read_text().splitlines()
    for given, line in zip(penguins.read_text().splitlines(), written, strict=True):
        assert line.startswith(f"{given},")
    assert written[0].endswith(",cluster,PC1,PC2,PC3,PC4,tsne_x,tsne_y,flag")
    assert written[4].endswith(",,,,,,,,empty")
    scores = json.loads((tmp_path / "a/b/scores.json").read_text())
    assert scores == {"k": 3, "rows_used": 342, **explored.scores}


def test_a_european_file_gives_the_same_written_rows(explored, penguins, text_file, tmp_path):
    european = penguins.read_text().replace(",", ";").replace(".", ",").replace(";3750", ";3.750")
    nube.explore(text_file(f"Pingüinos\n\n{european}"), truth="species", k=3).write(tmp_path / "a")
    explored.write(tmp_path / "b")
    assert (tmp_path / "a/rows.csv").read_text() == (tmp_path / "b/rows.csv").read_text()


def test_k_is_chosen_and_passing_it_repeats_the_result():
    chosen = nube.explore(blobs(), tsne=False)
    assert chosen.findings[0] == "60 rows fall into 3 clusters."
    assert chosen.rows.equals(nube.explore(blobs(), k=3, tsne=False).rows)


def test_one_cloud_is_not_passed_off_as_clusters():
    cloud = np.random.default_rng(0).normal(size=(200, 3))
    assert "one crowd" in nube.explore(cloud, tsne=False).findings[0]


def test_a_frame_comes_back_as_its_own_kind_and_is_left_alone(
    quickly,
):
    frame = blobs().assign(cluster="old").set_axis([f"r{n // 2}" for n in range(60)])
    before = frame.copy()
    result = quickly(frame)
    assert frame.equals(before)
    assert result.rows[frame.columns].equals(frame)
    assert result.rows["cluster_2"].dtype == "Int64"
    polars = quickly(pl.DataFrame(blobs().to_dict("list"))).rows
    assert polars["cluster"].to_list() == result.rows["cluster_2"].tolist()


def test_weak_columns_and_rows_go_and_other_gaps_are_filled(
    quickly,
):
    frame = blobs().assign(same=4.5, twice=lambda t: 2 * t["a"], rare=[0.5, 1.5, *[np.nan] * 58])
    frame.loc[5, ["a", "twice"]] = frame.loc[6, ["b", "c"]] = np.nan
    result = quickly(frame, max_correlation=0.99, fill="median")
    assert result.model.columns == ["a", "b", "c"]
    assert result.rows["flag"].dropna().to_dict() == {5: "1 gap filled", 6: "too many gaps"}
    assert result.measurements["a"][5] == frame["a"].drop(6).median()

    options = {"max_correlation": 1, "max_column_gaps": 1, "max_row_gaps": 1, "fill": "mean"}
    lenient = quickly(frame, **options)
    assert lenient.model.columns == ["a", "b", "c", "twice", "rare"]
    assert lenient.measurements["a"][5] == pytest.approx(frame["a"].mean())
    assert quickly(frame, min_variance=100).model.columns == ["twice"]


def test_units_and_origin_do_not_matter(
    quickly,
):
    moved = quickly(blobs() * [1e-200, 1e200, 1] + [0, 0, 1e9])
    assert_array_equal(moved.rows["cluster"], quickly(blobs()).rows["cluster"])
    assert_allclose(moved.model.deviations, blobs().std() * [1e-200, 1e200, 1])


def test_unscaled_grams_get_a_warning(quickly, penguins):
    assert "body_mass_g alone has over 99%" in quickly(penguins, scale=False).warnings[0]


@pytest.mark.parametrize(
    ("value", "words"), [(-999, "took -999 for a gap"), (4000, "row 8, where b is 4,000")]
)
def test_a_wild_value_gets_a_warning(quickly, value, words):
    frame = blobs()
    frame.loc[7, "b"] = value
    assert words in quickly(frame).warnings[0]


def test_rows_of_unknown_class_are_clustered_but_not_compared(
    quickly,
):
    frame = blobs().assign(kind=[None, "NA", *["none", "x", "y"] * 19, "none"])
    result = quickly(frame, truth="kind")
    assert result.scores["adjusted_rand"] == 1
    assert result.scores["mutual_info"] == pytest.approx(np.log(3), abs=1e-3)
    assert result.scores["silhouette"] == quickly(blobs()).scores["silhouette"]


@pytest.mark.parametrize(("components", "kept"), [(1, 1), (2.0, 2), (0.9, 2), (None, 3)])
def test_components_is_a_count_or_a_share(quickly, components, kept):
    assert quickly(blobs(), components=components).model.pca.n_components_ == kept


@pytest.mark.parametrize("shape", [(5, 1), (5, 40), (30, 1)])
def test_the_smallest_tables_get_all_their_outputs(shape, tmp_path):
    nube.explore(np.random.default_rng(0).normal(size=shape)).write(tmp_path)
    assert pl.read_csv(tmp_path / "rows.csv")["tsne_x"].count() == shape[0]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (blobs(4), {}, "4 rows"),
        (blobs(), {"k": 60}, "^k must be below"),
        (blobs(), {"k": 1}, "k must be"),
        (blobs(), {"components": 4}, "at most 3"),
        (blobs(), {"components": 1.5}, "a count, or a share"),
        (blobs(), {"perplexity": 60}, "^perplexity"),
        (blobs(), {"truth": "kind"}, "not a column"),
        (blobs(), {"show": "kind"}, "not a column"),
        (blobs(), {"fill": "zero"}, "fill must be"),
        (blobs(), {"max_correlation": 0}, "max_correlation"),
        (blobs().assign(kind=None), {"truth": "kind"}, "empty"),
        (blobs() * 0, {}, "no column is left.*the same"),
        (pd.DataFrame({"a": list("abcdef")}), {}, r"no column is left.*a \(its values"),
        (pd.DataFrame({"a": [0.5, 7.5] * 5}), {}, "only 2 rows differ"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(quickly, table, options, message):
    with pytest.raises(ValueError, match=message):
        quickly(table, **options)


def test_a_failed_write_leaves_the_earlier_results_whole(quickly, explored, tmp_path, monkeypatch):
    explored.write(tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def full_disk(*_):
        raise OSError("no space left")

    monkeypatch.setattr("nube._explore.exploration.save", full_disk)
    with pytest.raises(OSError, match="no space"):
        quickly(blobs()).write(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_input_is_never_replaced(quickly, text_file, tmp_path):
    with pytest.raises(ValueError, match="replace the input"):
        quickly(text_file(blobs().to_csv(), "rows.csv")).write(tmp_path)


def test_progress_shows_only_when_asked_for_and_long(quickly, capsys):
    quickly(blobs(6000))
    quickly(blobs(), verbose=True)
    assert capsys.readouterr() == ("", "")
    quickly(blobs(6000), verbose=True)
    assert "Clustering" in capsys.readouterr().err

"""What `explore` finds when it is left to itself, with the whole sweep of k."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import nube


def explored(table, **options):
    return nube.explore(table, tsne=False, n_jobs=1, **options)


def blobs(centres, sizes):
    kinds = np.repeat(np.arange(len(centres)), sizes)
    noise = np.random.default_rng(0).normal(size=(len(kinds), len(centres[0])))
    return pd.DataFrame(np.array(centres)[kinds] + noise).add_prefix("x"), kinds


def test_seven_groups_are_found_and_named_apart():
    table, kinds = blobs(12 * np.eye(7), 30)
    result = explored(table)
    assert adjusted_rand_score(kinds, result.rows["cluster"]) == 1
    assert all(f"x{kinds[x.typical_rows[0]]}" in x.name for x in result.clusters.values())


def test_a_report_opens_with_few_clusters_and_offers_the_finer_level():
    corners = np.repeat(60 * np.eye(4), 4, axis=0) + 12 * np.tile(np.eye(4), (4, 1))
    result = explored(blobs(corners, 20)[0])
    assert result.k == 4
    assert "data-k=&quot;16&quot;" in result._repr_html_()


def test_no_cluster_is_nearly_all_rows():
    table, kinds = blobs([[0, 0, 0], [0, 5, 5], [60, 60, -60]], [140, 140, 25])
    assert adjusted_rand_score(kinds, explored(table).rows["cluster"]) > 0.95


def test_no_cluster_is_a_handful():
    table, kinds = blobs([[0, 0, 0], [9, 9, 0], [0, 9, 9], [20, -15, 20]], [250, 250, 250, 6])
    result = explored(table)
    assert min(cluster.size for cluster in result.clusters.values()) >= 250
    assert set(result.rows["flag"][kinds == 3]) == {"unusual"}


@pytest.mark.parametrize("share", [0.1, 0.4])
def test_filled_gaps_make_no_cluster(share):
    """The column with the gaps has two modes, and no other column tells which a row is in."""
    table, _ = blobs([[0, 0, 0], [0, 0, 14], [9, 9, 0], [9, 9, 14]], 60)
    is_gap = np.random.default_rng(1).random(240) < share
    result = explored(table.assign(x2=table["x2"].mask(is_gap)))
    assert result.k == 4
    assert pd.Series(is_gap).groupby(result.rows["cluster"]).mean().max() < 0.7
    assert not result.measurements["x2"].filter(is_gap).is_between(4, 10).any()


def test_filled_gaps_make_no_trend():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 1)) + random.normal(size=(400, 4))
    filled = explored(np.where(random.random(X.shape) < [0.35, 0, 0, 0], np.nan, X)).measurements
    assert abs(np.corrcoef(filled.to_numpy().T) - np.corrcoef(X.T)).max() < 0.1
    assert filled[:, 0].std() > 0.9 * X[:, 0].std()


def test_those_who_skip_questions_make_no_cluster(survey):
    skips = np.arange(150) % 10 < 3
    survey.loc[skips, ["habit 0", "habit 1"]] = None
    result = explored(survey, truth="kind")
    assert result.k == 3 and result.scores["adjusted_rand"] > 0.8


def test_a_fact_in_many_columns_does_not_decide_alone():
    table, kinds = blobs([[0, 0, 0], [7, 7, 7]], 100)
    height = np.random.default_rng(1).normal(size=200)
    table = table.assign(**{f"height {j}": (j + 1) * height + j for j in range(12)})
    result = explored(table)
    assert len(result.model.columns) == 15
    assert adjusted_rand_score(kinds, result.rows["cluster"]) == 1


def test_a_curve_keeps_all_of_its_columns():
    random = np.random.default_rng(0)
    waves = np.cos(np.outer([0, 1, 2], np.linspace(0, np.pi, 24)))
    curves = random.normal(size=(80, 3)) * [5, 1, 0.5] @ waves + 0.02 * random.normal(size=(80, 24))
    assert len(explored(curves).model.columns) == 24

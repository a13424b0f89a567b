import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose


@pytest.mark.parametrize("value", [400, 1e200])
def test_wild_rows_are_listed_and_leave_the_clusters_as_they_were(quickly, groups, value):
    wild = groups.assign(who=[f"client {i}" for i in range(120)])
    wild.loc[[4, 9], "b"] = value
    result, without = (
        quickly(wild, tsne=value < 1e3, names="who", model_rows=True),
        quickly(groups.drop([4, 9])),
    )
    assert np.flatnonzero(result.unusual).tolist() == [4, 9]
    assert result.rows["flag"].dropna().to_dict() == {4: "unusual", 9: "unusual"}
    assert "client 9 (row 10), where b is" in result.warnings[-1]
    assert_allclose(result.rows["PC1"].drop([4, 9]), without.rows["PC1"])
    assert result.scores == pytest.approx(dict(without.scores))
    assert sum(cluster.size for cluster in result.clusters.values()) == 120
    assert (
        result.model.cluster_numbers[result.model.kmeans.labels_] == result.rows["cluster"]
    ).all()
    with pytest.warns(UserWarning, match="far outside"):
        assert result.model.apply(wild)["cluster"].equals(result.rows["cluster"])
    assert "Unusual rows" in result._repr_html_()


def test_they_can_be_kept(quickly, groups):
    groups.loc[4, "b"] = 400
    assert quickly(groups, k=4, keep_unusual=True).clusters[4].typical_rows == [4]


def test_a_row_that_is_not_far_still_gets_no_cluster_of_its_own(quickly, groups):
    groups.loc[4] = [12, 12, 12]
    assert not quickly(groups, k=3).unusual.any()
    result = quickly(groups, k=4)
    assert np.flatnonzero(result.unusual).tolist() == [4]
    assert result.clusters[4].size > 5


def test_a_small_group_and_the_only_rows_that_differ_are_not_unusual(quickly, groups):
    groups.loc[:7, "a"] += 200
    assert not quickly(groups).unusual.any()
    assert quickly(pd.DataFrame({"a": [0.5] * 59 + [9.5]}), k=2).clusters[2].size == 1


def test_the_verdict_does_not_depend_on_k(quickly, groups):
    cloud = np.random.default_rng(0).normal(size=(120, 3)) * [5, 1, 1]
    assert quickly(groups, k=7).verdict == "groups"
    asked = quickly(cloud, k=4, scale=False)
    assert asked.verdict == quickly(cloud, scale=False).verdict == "slices"
    assert "one crowd" in asked.findings[0]
    assert "separated" not in str(asked)


def test_steps_are_seen_behind_the_components(quickly):
    answers = np.random.default_rng(0).random((200, 3)) < 0.5
    result = quickly(answers)
    assert result.verdict != "groups"


def test_one_far_row_does_not_make_the_columns_pass_for_copies(quickly, groups):
    table = groups.assign(twin=2 * groups["a"])
    table.loc[7] = 1e5
    result = quickly(table, k=3)
    assert re.findall(r"weight = ([\d.]+)", result.plan) == ["0.5", "1.0", "1.0", "0.5"]
    assert np.flatnonzero(result.unusual).tolist() == [7]
    assert quickly(table, k=3, max_correlation=0.99).model.columns == ["a", "b", "c"]

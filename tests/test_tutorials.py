"""Each tutorial runs, and comes out as its text says."""

from pathlib import Path

import matplotlib.pyplot as plt
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from docs.tutorials.run import follow


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_the_later_rows_get_the_names_that_fit_them():
    follow("segments")
    placed = pl.read_csv("placed.csv")
    assert placed["cluster"].null_count() == 1
    commonest = placed.group_by("species").agg(pl.col("cluster_name").mode().first())
    named = {"Adelie": "Small", "Gentoo": "Large", "Chinstrap": "Long-billed"}
    assert dict(commonest.rows()) == named
    assert "Long-billed" in Path("comparison.html").read_text("utf-8")


def test_the_topics_are_the_kinds_of_word():
    found = follow("topics")
    assert adjusted_rand_score(found["known"]["kind"], found["leiden"].labels_) > 0.6
    assert any("money" in name for name in found["names"])
    assert found["places"].shape == (5, 2)


def test_the_service_gives_the_old_pipelines_numbers():
    pytest.importorskip("onnxruntime")
    found = follow("pipeline")
    X, clusters_of = found["X"], found["clusters_of"]
    backwards = X[X.columns[::-1]].to_dict("records")
    assert (clusters_of(backwards) == found["old"].predict(X)).mean() > 0.95
    with pytest.raises(ValueError, match=r"lacks.*malic_acid"):
        clusters_of([{"alcohol": 13.0}])

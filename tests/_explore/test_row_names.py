import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import nube

TOWNS = [f"town {i}" for i in range(120)]


def test_typical_rows_are_called_by_the_column_asked_for(quickly, groups):
    table = groups.assign(id=np.arange(120) * 7, side=["east", "west"] * 60, town=TOWNS)
    table.loc[0, ["a", "b", "c"]] = np.nan
    for options, column in (
        ({"names": "town"}, table["town"]),
        ({"names": "id"}, "id " + table["id"].astype(str)),
    ):
        result = quickly(table, **options)
        cluster = result.clusters[1]
        assert cluster.typical_names == column[cluster.typical_rows].tolist()
        assert (result.rows["cluster"][cluster.typical_rows] == 1).all()
    unasked = quickly(table)
    assert unasked.clusters[1].typical_names == []
    assert "pass names='town'" in unasked.findings[-1]


def test_a_tables_own_row_names_are_used_unless_refused(quickly, groups):
    table = groups.set_axis(TOWNS)
    cluster = quickly(table).clusters[1]
    assert cluster.typical_names == table.index[cluster.typical_rows].tolist()
    for options in ({"names": "none"}, {"exclude": "index"}):
        assert "town 1" not in quickly(table, **options)._repr_html_()


def test_names_and_categories_stay_text_in_the_page(quickly, survey, tmp_path):
    table = survey.replace("tea", "<i>$t^{$").assign(who=[f"<u>{i}" for i in range(150)])
    quickly(table, names="who").write(tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;" in page and "&lt;u&gt;" in page
    assert "<i>" not in page and "<u>" not in page


@pytest.mark.parametrize("kind", ["file", "pandas", "polars", "array"])
def test_a_table_with_samples_in_columns_is_turned_and_the_model_remembers(
    quickly, groups, text_file, kind
):
    upright = groups.head(30).set_axis(TOWNS[:30]).round(3)
    turned = upright.T.rename_axis("gene")
    source = {
        "file": text_file(turned.assign(about="words")[["about", *TOWNS[:30]]].to_csv()),
        "pandas": turned,
        "polars": pl.DataFrame(turned.reset_index().to_dict("list")),
        "array": turned.to_numpy(),
    }[kind]
    result = quickly(source, transpose=True, k=3)
    assert_allclose(result.measurements, upright)
    assert_allclose(result.model.apply(source)["PC1"], result.rows["PC1"])
    if kind != "array":
        assert list(result.rows.index if kind == "pandas" else result.rows["sample"]) == TOWNS[:30]
        assert_allclose(result.model.apply(upright, transpose=False)["PC1"], result.rows["PC1"])


def test_a_table_with_nothing_to_turn_is_refused():
    with pytest.raises(ValueError, match="transpose needs a column for each sample"):
        nube.explore(pl.DataFrame({"gene": TOWNS}), transpose=True)

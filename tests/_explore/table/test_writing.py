import csv

import polars as pl

from nube._explore.table import write_csv


def test_formulas_become_text_and_numbers_stay_numbers(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1\n=2"]
    harmless = ["-3.5", "+7", "-1e-3", "-", "a=b", 'ñ, "q"']
    cells = pl.Series([*risky, *harmless])
    write_csv(
        pl.DataFrame({"=name": cells, "kind": cells.cast(pl.Categorical)}), tmp_path / "t.csv"
    )
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "kind"]
    assert rows == [[cell, cell] for cell in [f"'{cell}" for cell in risky] + harmless]

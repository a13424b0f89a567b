import csv

import openpyxl
import polars as pl
import pytest

from nube._explore.output.writing import write_csv, write_rows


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


def test_a_workbook_has_numbers_as_numbers_and_all_text_as_text(tmp_path):
    words = ["=1+1", "{=A1}", "http://a.test"]
    rows = pl.DataFrame({"How": words, "how": ["1.5", "-2", None], "zip": ["007", "12", "3"]})
    (tmp_path / "draft.xlsx").touch()
    write_rows(rows.with_columns(id=2**60 + 1), tmp_path / "draft.xlsx", ".xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "draft.xlsx").active
    assert list(sheet.values)[:3] == [
        ("How", "how", "zip", "id"),
        ("=1+1", 1.5, "007", str(2**60 + 1)),
        ("{=A1}", -2, "12", str(2**60 + 1)),
    ]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}


def test_what_a_sheet_cannot_hold_is_refused(tmp_path):
    for rows in (pl.DataFrame({"a": range(2**20)}), pl.DataFrame({"a": ["x" * 40_000]})):
        with pytest.raises(ValueError, match="a sheet holds"):
            write_rows(rows, tmp_path / "draft", ".xlsx")

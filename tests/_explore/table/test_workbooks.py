import datetime

import openpyxl
import polars as pl
import pytest
from openpyxl.chart import BarChart

from nube._explore.options import Options
from nube._explore.table import classify_columns, read_table

SIZES = [1.234, 2.125, 3.875, 1.625, 2.375, 4.125]
TABLE = [["size", "mass"], *([size, 100 * size] for size in SIZES)]


@pytest.fixture
def book(tmp_path):
    """Save sheets as a spreadsheet does. `change` gets the workbook first."""

    def write(change=lambda workbook: None, **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        change(workbook)
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def columns_of(path, **given):
    options = Options(**given)
    table = read_table(path, options, fewest_rows=5)
    return {column.name: column for column in classify_columns(table, options)}


def test_cells_keep_their_types(book):
    rows = [[1.5, 7, True, "007", datetime.date(2024, 3, 1)], [2, None, False, "12", None]]
    cells = read_table(book(s=[list("abcde"), *rows]), Options()).cells
    assert cells.dtypes[:4] == [pl.Float64, pl.Int64, pl.Boolean, pl.String]
    assert cells[:, :4].rows() == [tuple(row[:4]) for row in rows]
    assert cells["e"][0].startswith("2024-03-01")


def test_the_decimal_mark_is_only_for_text(book):
    path = book(s=[["stored", "mixed"], [1.234, 1.234], [2.125, "1.234"], [3.875, "2,5"]])
    columns = columns_of(path, decimal=",")
    assert columns["stored"].numbers.values.to_list() == [1.234, 2.125, 3.875]
    assert columns["mixed"].numbers.values.to_list() == [1.234, 1234, 2.5]


@pytest.mark.parametrize(("stored", "read"), [(2.25, 3.125), (2250, 3125)])
@pytest.mark.parametrize("typed", ["3,125", "3.125"])
def test_stored_numbers_settle_text_that_reads_two_ways(book, stored, read, typed):
    column = columns_of(book(s=[["x"], [stored], [typed]]))["x"]
    assert column.numbers.values.to_list() == [stored, read]


@pytest.mark.parametrize("stray", ["#DIV/0!", "=B2*2", True])
def test_a_cell_with_no_number_is_named_where_it_is(book, stray):
    rows = [[], *([None, None, *row] for row in [*TABLE, [2.5, stray]])]
    column = columns_of(book(s=rows))["mass"]
    assert column.numbers.values[-1] is None
    assert f"{str(stray).lower()!r} in row 9" in column.warnings[0].lower()


def test_a_column_of_errors_is_named(book):
    path = book(s=[["size", "ratio"], *([size, "#REF!"] for size in SIZES)])
    assert "#REF!" in columns_of(path)["ratio"].warnings[0]


@pytest.mark.parametrize("first", [2**62 + 1, 10**20 + 1])
def test_long_whole_numbers_keep_their_digits(workbook, first):
    cells = read_table(workbook(s=[["id"], [first], [first + 2]]), Options()).cells["id"]
    assert list(map(int, cells)) == [first, first + 2]


@pytest.mark.parametrize(
    "first",
    [[], [["Read me"], ["Collected in 2021."]], [["Author", "Kim"], ["Year", 2021], ["Issue", 3]]],
)
def test_sheets_with_no_table_are_passed_over(book, first):
    path = book(lambda b: b.create_chartsheet("chart", 0).add_chart(BarChart()), a=first, b=TABLE)
    assert columns_of(path)["size"].numbers.values.to_list() == SIZES


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_on_request(book, state):
    def hide(workbook):
        workbook["lists"].sheet_state = state
        workbook.active = 1

    path = book(hide, lists=[["x", "y"], *TABLE[1:]], data=TABLE)
    assert list(columns_of(path)) == ["size", "mass"]
    assert list(columns_of(path, sheet="lists")) == list(columns_of(path, sheet=1)) == ["x", "y"]


@pytest.mark.parametrize("place", ["XFD1048576", "AZ900000", "XFD2000"])
def test_a_far_cell_is_named_before_the_sheet_is_loaded(book, monkeypatch, place):
    path = book(lambda workbook: workbook["s"].__setitem__(place, 1), s=TABLE)
    monkeypatch.setattr("fastexcel.ExcelReader.load_sheet", pytest.fail)
    with pytest.raises(ValueError, match=place):
        columns_of(path)


def test_a_far_cell_that_only_has_a_format_does_no_harm(book):
    def paint(workbook):
        workbook["s"]["XFD1048576"].number_format = "0.0"

    assert columns_of(book(paint, s=TABLE))["size"].numbers.values.to_list() == SIZES


def test_a_cell_beside_the_table_is_kept(book):
    path = book(lambda workbook: workbook["s"].__setitem__("H3", "check"), s=TABLE)
    assert columns_of(path)["column_8"].cells[1] == "check"

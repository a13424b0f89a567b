import datetime
import struct
import zipfile

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from openpyxl.chart import BarChart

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


@pytest.fixture
def columns_of(planned):
    return lambda path, **options: planned(path, fewest_rows=5, **options).variables


def test_cells_keep_their_types(table_of, book):
    rows = [[1.5, 7, True, "007", datetime.date(2024, 3, 1)], [2, None, False, "12", None]]
    cells = table_of(book(s=[list("abcde"), *rows])).cells
    assert cells.dtypes[:4] == [pl.Float64, pl.Int64, pl.Boolean, pl.String]
    assert cells[:, :4].rows() == [tuple(row[:4]) for row in rows]
    assert cells["e"][0].startswith("2024-03-01")


def test_the_decimal_mark_is_only_for_text(columns_of, book):
    path = book(s=[["stored", "mixed"], [1.234, 1.234], [2.125, "1.234"], [3.875, "2,5"]])
    columns = columns_of(path, decimal=",")
    assert columns["stored"].values.to_list() == [1.234, 2.125, 3.875]
    assert columns["mixed"].values.to_list() == [1.234, 1234, 2.5]


@pytest.mark.parametrize(("stored", "read"), [(2.25, 3.125), (2250, 3125)])
@pytest.mark.parametrize("typed", ["3,125", "3.125"])
def test_stored_numbers_settle_text_that_reads_two_ways(columns_of, book, stored, read, typed):
    column = columns_of(book(s=[["x"], [stored], [typed]]))["x"]
    assert column.values.to_list() == [stored, read]


@pytest.mark.parametrize(
    ("stray", "shown"), [("#DIV/0!",) * 2, ("=B2*2", "#FORMULA!"), (True, "True")]
)
def test_a_cell_with_no_number_is_named_where_it_is(planned, book, stray, shown):
    found = planned(book(s=[[], *([None, None, *row] for row in [*TABLE, [2.5, stray]])]))
    assert found.values["mass"][-1] is None
    assert f"{shown!r} in row 9" in found.warnings[0]


@pytest.mark.parametrize(("results", "read"), [([0, 0], [None, None]), ([0, 7], [0, 7])])
def test_xlsxwriters_zeros_are_gaps_unless_it_was_given_results(planned, tmp_path, results, read):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as written:
        sheet = written.add_worksheet()
        sheet.write_column(0, 0, ["x", *SIZES, *SIZES])
        for row, result in enumerate(results, 13):
            sheet.write_formula(row, 0, "=A2-A3", value=result)
    assert planned(tmp_path / "t.xlsx").values["x"][-2:] == read


def test_merged_cells_fill_their_rows_and_join_their_names(planned, book):
    def merge(workbook):
        for cells in ("A1:A2", "A3:A5", "B1:C1"):
            workbook["s"].merge_cells(cells)

    rows = [
        [depth, size, 9 - size, size % 4]
        for depth, size in zip([0.5, None, None, 2, 4, 7], SIZES, strict=True)
    ]
    header = [["depth", "leaf", None, "root"], [None, "long", "wide", "long"]]
    found = planned(book(merge, s=[*header, *rows])).values
    assert list(found) == ["depth", "leaf - long", "leaf - wide", "root - long"]
    assert found["depth"] == [0.5, 0.5, 0.5, 2, 4, 7]


def test_durations_are_seconds_and_times_of_day_are_not_measured(planned, book):
    rows = [[datetime.timedelta(hours=20 + n), datetime.time(9 + n, 30)] for n in range(6)]
    found = planned(book(s=[["took", "start"], *rows]))
    assert found.values == {"took": [3600 * (20 + n) for n in range(6)]}
    assert found.table.cells["start"][0] == "09:30:00"


def write_ods(path, *rows):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "table", "text"))
    table = f'<table:table table:name="s">{"".join(rows)}</table:table>'
    body = f"<office:spreadsheet>{table}</office:spreadsheet>"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<m/>")
        file.writestr(
            "content.xml",
            f"<office:document {spaces}><office:body>{body}</office:body></office:document>",
        )
    return path


def ods_row(*cells, times=1):
    return (
        f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'
    )


def ods_cell(value, more=""):
    return f'<table:table-cell office:value-type="float" office:value="{value}" {more}/>'


def test_an_ods_file_is_read_with_its_merged_cells(planned, tmp_path):
    first = ods_row(ods_cell(1.5, 'table:number-rows-spanned="2"'), ods_cell(7))
    second = ods_row("<table:covered-table-cell/>", ods_cell(9))
    padding = ods_row('<table:table-cell table:number-columns-repeated="1024"/>', times=10**6)
    path = write_ods(tmp_path / "t.ods", first, second, ods_row(ods_cell(4), ods_cell(2)), padding)
    assert list(planned(path, header_row=0).values.values()) == [[1.5, 1.5, 4], [7, 9, 2]]


def test_other_formats_are_refused_before_they_are_opened(planned, tmp_path, monkeypatch):
    monkeypatch.setattr("python_calamine.CalamineWorkbook", None)
    gap = ods_row("<table:table-cell/>", times=70_000)
    far = ods_row('<table:table-cell table:number-columns-repeated="702"/>', ods_cell(1))
    wide = ods_row(ods_cell(1, 'table:number-columns-repeated="900"'), times=900_000)
    with zipfile.ZipFile(tmp_path / "far.xlsb", "w") as file:
        row, cell = b"\0\4" + struct.pack("<I", 70_000), b"\5\20" + struct.pack("<IId", 702, 0, 1)
        file.writestr("xl/worksheets/sheet1.bin", row + cell)
    (tmp_path / "far.xls").write_bytes(struct.pack("<HHIIHHH", 0x200, 14, 0, 60_000, 0, 256, 0))
    for path, cause in [
        (write_ods(tmp_path / "far.ods", gap, far), "AAA70001"),
        (write_ods(tmp_path / "full.ods", wide), "cells, which is the limit"),
        (tmp_path / "far.xlsb", "AAA70001"),
        (tmp_path / "far.xls", "IV60000"),
    ]:
        with pytest.raises(ValueError, match=cause):
            planned(path)


def test_a_column_of_errors_is_named(planned, book):
    path = book(s=[["size", "ratio"], *([size, "#REF!"] for size in SIZES)])
    assert "#REF!" in planned(path).warnings[0]


@pytest.mark.parametrize("first", [2**62 + 1, 10**20 + 1])
def test_long_whole_numbers_keep_their_digits(table_of, workbook, first):
    cells = table_of(workbook(s=[["id"], [first], [first + 2]])).cells["id"]
    assert list(map(int, cells)) == [first, first + 2]


@pytest.mark.parametrize(
    "first",
    [[], [["Read me"], ["Collected in 2021."]], [["Author", "Kim"], ["Year", 2021], ["Issue", 3]]],
)
def test_sheets_with_no_table_are_passed_over(columns_of, book, first):
    path = book(lambda b: b.create_chartsheet("chart", 0).add_chart(BarChart()), a=first, b=TABLE)
    assert columns_of(path)["size"].values.to_list() == SIZES


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_on_request(columns_of, book, state):
    def hide(workbook):
        workbook["lists"].sheet_state = state
        workbook.active = 1

    path = book(hide, lists=[["x", "y"], *TABLE[1:]], data=TABLE)
    assert list(columns_of(path)) == ["size", "mass"]
    assert list(columns_of(path, sheet="lists")) == list(columns_of(path, sheet=1)) == ["x", "y"]


@pytest.mark.parametrize("place", ["XFD1048576", "AZ900000", "XFD2000"])
def test_a_far_cell_is_named_before_the_sheet_is_loaded(columns_of, book, monkeypatch, place):
    path = book(lambda workbook: workbook["s"].__setitem__(place, 1), s=TABLE)
    monkeypatch.setattr("nube._explore.read.workbooks.Sheet", pytest.fail)
    with pytest.raises(ValueError, match=place):
        columns_of(path)


def test_a_far_cell_that_only_has_a_format_does_no_harm(columns_of, book):
    def paint(workbook):
        workbook["s"]["XFD1048576"].number_format = "0.0"

    assert columns_of(book(paint, s=TABLE))["size"].values.to_list() == SIZES


def test_a_cell_beside_the_table_is_kept(table_of, book):
    path = book(lambda workbook: workbook["s"].__setitem__("H3", "check"), s=TABLE)
    assert table_of(path).cells["column_8"][1] == "check"

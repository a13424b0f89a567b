import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from nube._explore.read.table import MOST_ROWS

CLEAN = "name,length,mass\nAnn,39.1,3750\nBo,40.25,4100\nCy,,950\nDi,36.7,12000\n"
VALUES = {"length": [39.1, 40.25, None, 36.7], "mass": [3750, 4100, 950, 12000]}
ROWS = [["name", "length", "mass"], *map(list, zip("abcd", *VALUES.values(), strict=True))]


@pytest.fixture
def measure(planned):
    return lambda source, **options: planned(source, **options).values


SAVED_AS = {
    "as it is": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "and thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("3750", "3.750"),
    "thousands commas": CLEAN.replace("3750", '"3,750"').replace("12000", '"12,000"'),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "title": "Field notes\n\n" + CLEAN,
    "padded title": "Field notes,,\nExported:,today,\n,,\n" + CLEAN,
    "blank rows": CLEAN.replace("Bo", "\n,,\n  \nBo") + ",,\n\n",
    "blank columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "unnamed remarks": CLEAN.replace("\n", ",fine\n").replace("mass,fine", "mass,"),
    "header again": CLEAN.replace("Cy", "name,length,mass\nCy"),
    "total": CLEAN + "Total,116.05,20800\n",
    "NA": CLEAN.replace(",,", ",#N/A,"),
    "line break in a cell": CLEAN.replace("Ann", '"Ann,\nthe first"'),
    "inch mark": CLEAN.replace("Bo", 'Bo 5" tall'),
    "inch mark beside quotes": CLEAN.replace("Bo", 'Bo 5" tall').replace("Ann", '"Ann, jr"'),
    "spaces before quotes": CLEAN.replace("mass", ' "mass"').replace("3750", ' "3,750.0"'),
    "separator line": "sep=|\n" + CLEAN.replace(",", "|"),
    "title with a comma": "Birds, spring\n" + CLEAN,
    "title as wide as the table": "Birds, eggs, nests\nMay 3, 2021\n\n" + CLEAN,
    "title wider than the table": "a, b, c, d, e, f\n\n" + CLEAN,
    "units": CLEAN.replace("Ann", ",mm,(g)\nAnn"),
    "source": CLEAN + "\nSource: the museum, 2021\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "joined files": "\ufeff" + CLEAN.replace("Cy", '\ufeff"name",length,mass\nCy'),
    "empty cells past the header": CLEAN.replace("4100", "4100,,,,,"),
    "very long cell": CLEAN.replace("Bo", '"' + "on, and on\n" * 20_000 + '"'),
    "row names under no name": CLEAN.replace("name", '""').replace("Ann", "17"),
    "no last line end": CLEAN.strip(),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them_give_the_clean_values(measure, text_file, text):
    assert measure(text_file(text)) == VALUES


def test_skipped_rows_are_noted_and_the_rest_keep_their_numbers(table_of, text_file):
    table = table_of(text_file(f"Title\n{CLEAN}\nTotal,116.05,20800\n"))
    assert table.row_numbers.tolist() == [3, 4, 5, 6]
    assert [note.split(":")[0] for note in table.notes[1:]] == ["Skipped row 7", "Skipped row 8"]


def test_a_total_can_be_kept_and_a_class_called_average_is_no_total(measure, text_file):
    assert measure(text_file(CLEAN + "Sum,1,2\n"), keep_totals=True)["mass"][-1] == 2
    assert measure(text_file(CLEAN.replace("Bo", "average").replace("Di", "average"))) == VALUES


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_in_the_message_and_read_with_the_flag(
    measure, text_file, encoding
):
    path = text_file(CLEAN.replace("mass", "größe"), encoding=encoding)
    with pytest.raises(ValueError, match=f"encoding='{encoding}'"):
        measure(path)
    assert measure(path, encoding=encoding)["größe"] == VALUES["mass"]


def test_a_table_without_a_header_needs_the_flag(measure, text_file):
    path = text_file(CLEAN.partition("\n")[2])
    with pytest.raises(ValueError, match="header_row=0"):
        measure(path)
    assert list(measure(path, header_row=0).values()) == list(VALUES.values())


@pytest.mark.parametrize("names", ["2010,2015,2019", "400.5,401,401.5", "0,1,2"])
def test_years_and_even_steps_pass_as_names(measure, text_file, names):
    assert list(measure(text_file(f"{names}\n1.5,7,3\n2.5,4,9\n"))) == names.split(",")


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_wide_table_is_read(measure, text_file, separator):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(6, 400)))
    assert measure(text_file(frame.write_csv(separator=separator))) == frame.to_dict(
        as_series=False
    )


def test_commas_in_names_and_numbers_do_not_pass_for_the_separator(measure, text_file):
    rows = "".join(f"{n},5;{2 * n},25;{n * n},75\n" for n in range(9))
    found = measure(text_file(f"Höhe, m;Tiefe, m;Last, t\n{rows}"))
    assert found["Tiefe, m"] == [2 * n + 0.25 for n in range(9)]


def test_a_byte_order_mark_is_dropped_when_the_encoding_is_given(table_of, text_file):
    path = text_file('\ufeff"a, b",c\n1.5,2.5\n')
    assert table_of(path, encoding="utf-8").cells.columns == ["a, b", "c"]


@pytest.mark.parametrize("labels", [["w", "x", "y"], ['"40"', '"7"', '"19"']])
@pytest.mark.parametrize("width", [2, 5])
def test_a_header_one_name_short_stays_over_its_own_numbers(
    table_of, measure, text_file, labels, width
):
    values = {f"m{j}": [10 * j + i + 0.5 for i in range(3)] for j in range(width)}
    rows = ["\t".join(map(str, row)) for row in zip(labels, *values.values(), strict=True)]
    path = text_file("\n".join(["\t".join(values), *rows]))
    assert measure(path) == values
    assert "row names" in table_of(path).notes[0]


def test_a_first_row_of_gaps_or_words_is_not_taken_for_units_or_names(table_of, text_file):
    for row in ("NA,n/a", "#DIV/0!,#REF!", "<1,<2"):
        table = table_of(text_file(f"a,b\n{row}\n1.5,2\n3.5,4\n"))
        assert table.cells.shape == (3, 2)
    assert table_of(text_file("a,b\n\nNA,NA\n1.5,2\n3.5,4\n")).cells.columns == [
        "a",
        "b",
    ]


def test_a_narrow_table_tells_a_title_from_a_short_header(measure, text_file):
    assert measure(text_file("Census, 1990\na,b\n1.5,2\n3.5,4\n")) == {"a": [1.5, 3.5], "b": [2, 4]}
    assert measure(text_file("a,kind\nr1,1.5,oak\nr2,3.5,ash\n")) == {"a": [1.5, 3.5]}


def test_one_column_needs_no_separator(measure, text_file):
    assert measure(text_file("length\n1.5\n2.5\n")) == {"length": [1.5, 2.5]}


def test_blank_repeated_and_pattern_like_names_stay_apart(measure, text_file):
    found = measure(text_file("a,a,,*,^a.*$\n1.5,2.5,3.5,4.5,5.5\n0,0,0,0,0\n"))
    assert list(found) == ["a", "a_2", "column_3", "(*)", "(^a.*$)"]
    assert [values[0] for values in found.values()] == [1.5, 2.5, 3.5, 4.5, 5.5]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        (CLEAN.replace("Bo", "Bo, jr"), {"separator": ","}, "row 3 has more cells"),
        (CLEAN.replace("950", "950,,,,,late"), {}, "row 4 has more cells"),
        ("a,b\n1.5,2,x\n2.5,3,y\n", {}, "one name short"),
        (CLEAN.replace("Bo", '"Bo'), {}, "row 3 has a quotation mark"),
        (CLEAN, {"header_row": 9}, "past the last row"),
        (CLEAN, {"separator": "::"}, "separator must"),
        (CLEAN, {"encoding": "klingon"}, "not a known encoding"),
        (CLEAN, {"sheet": "1"}, "for workbooks"),
    ],
)
def test_a_bad_text_file_is_refused_with_its_cause(measure, text_file, text, options, message):
    with pytest.raises(ValueError, match=message):
        measure(text_file(text), **options)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.npy"])
@pytest.mark.parametrize("text", ["", CLEAN])
def test_a_file_that_is_not_what_its_name_says_is_refused(measure, text_file, name, text):
    with pytest.raises(ValueError, match=f"cannot read {name}"):
        measure(text_file(text, name))


def test_a_workbook_is_read_by_sheet(table_of, measure, workbook):
    path = workbook(
        notes=[["x", "y"], [1.5, 2.5], [3.5, 4.5]], birds=[[], ["Field notes"], [], *ROWS]
    )
    assert measure(path) == {"x": [1.5, 3.5], "y": [2.5, 4.5]}
    assert "sheet=" in table_of(path).notes[0]
    assert measure(path, sheet="birds") == measure(path, sheet=2) == VALUES
    assert table_of(path, sheet="birds").row_numbers[0] == 5
    with pytest.raises(ValueError, match="notes and birds"):
        measure(path, sheet="fish")


def test_a_workbook_keeps_every_digit(table_of, measure, workbook):
    values = [1.234e-12, 0.1234567890123456, 6.02e23, -1.234]
    path = workbook(sheet=[["x", "code"], *([value, "007"] for value in values), ["oops", "008"]])
    assert measure(path) == {"x": [*values, None]}
    assert table_of(path).cells["code"][0] == "007"


def test_frames_parquet_and_arrays_agree(measure, tmp_path, text_file):
    frame = pd.read_csv(text_file(CLEAN))
    frame.to_parquet(tmp_path / "t[1].parquet")
    np.save(tmp_path / "t.npy", frame[list(VALUES)].to_numpy())
    polars = pl.DataFrame(VALUES)
    for source in (frame, frame.convert_dtypes(), frame.astype(object), polars, polars.lazy()):
        assert measure(source) == VALUES
    assert measure(tmp_path / "t[1].parquet") == VALUES
    assert list(measure(tmp_path / "t.npy").values()) == list(VALUES.values())


def test_a_pandas_index_labels_rows_and_is_never_measured(
    table_of,
    measure,
):
    frame = pd.DataFrame(VALUES, index=pd.Index([0.5, 7.5, 3.5, 9.5], name="depth"))
    assert measure(frame) == VALUES
    assert table_of(frame).cells["depth"].to_list() == [0.5, 7.5, 3.5, 9.5]


def test_vectors_become_columns_and_other_types_are_left_out(
    measure,
):
    frame = pl.DataFrame(
        {
            "v": [[0.5, 1.5], [2.5, 3.5]],
            "tags": [["a"], ["b", "c"]],
            "day": [datetime.date(2024, 1, 2)] * 2,
            "wait": [datetime.timedelta(1)] * 2,
            "raw": [b"\xff", b"\x00"],
            "nothing": [None, None],
        }
    )
    assert measure(frame) == {"v_1": [0.5, 2.5], "v_2": [1.5, 3.5]}


def test_pickled_arrays_and_other_objects_are_refused(measure, table_of, tmp_path):
    np.save(tmp_path / "t.npy", np.array([[{}, 1]], dtype=object))
    with pytest.raises(ValueError, match="array of numbers"):
        measure(tmp_path / "t.npy")
    with pytest.raises(ValueError, match="3-D"):
        measure(np.zeros((2, 2, 2)))
    with pytest.raises(TypeError, match="got dict"):
        table_of(VALUES)


def test_tables_past_the_limits_are_refused_before_they_are_copied(measure, text_file):
    for shape, what in [
        ((6_000_000, 1), "rows"),
        ((1, 60_000), "columns"),
        ((10**6, 999), "cells"),
    ]:
        with pytest.raises(ValueError, match=f"{what}, which is the limit"):
            measure(np.broadcast_to(0.0, shape))
    with pytest.raises(ValueError, match="rows, which is the limit"):
        measure(text_file("a,b\n" + "1,2\n" * (MOST_ROWS + 1)))


@pytest.mark.parametrize("kind", [pl.Array(pl.Int8, 30_000), pl.List(pl.Int8)])
def test_vectors_count_towards_the_limits_before_they_are_read(
    measure, tmp_path, monkeypatch, kind
):
    vectors = pl.Series([[0] * 30_000]).cast(kind)
    pl.DataFrame({"a": vectors, "b": vectors}).write_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr("nube._explore.read.frames._from_columns", pytest.fail)
    for source in (tmp_path / "t.parquet", pd.DataFrame(dict.fromkeys("ab", vectors.to_list()))):
        with pytest.raises(ValueError, match="columns, which is the limit"):
            measure(source)


@pytest.mark.parametrize("kind", [list, tuple, np.array, np.float32])
def test_a_pandas_column_of_vectors_is_spread(measure, kind):
    frame = pd.DataFrame({"v": [None, kind([0.5, 1.5]), np.float32([2.5, 3.5]), np.nan]})
    assert measure(frame) == {"v_1": [None, 0.5, 2.5, None], "v_2": [None, 1.5, 3.5, None]}


def test_vectors_of_unequal_length_are_named(
    table_of,
):
    table = table_of(pd.DataFrame({"v": [[0.5], [1, 2.5]], "x": [1.5, 2.5]}))
    assert table.notes == ["The lists in v are empty or differ in length."]


def test_numbers_among_pandas_objects_have_no_decimal_mark_to_choose(
    measure,
):
    frame = pd.DataFrame(
        {
            "mixed": [1.234, "2,5", 3],
            "money": [Decimal("1.234"), Decimal("2.500"), Decimal(3)],
            "levels": pd.Categorical([1.234, 2.5, 3]),
        }
    )
    assert measure(frame, decimal=",") == {name: [1.234, 2.5, 3] for name in frame}


@pytest.mark.parametrize("dtype", ["Int64", "UInt64", "int64[pyarrow]", "category", object])
def test_long_whole_numbers_beside_a_gap_keep_their_digits(table_of, dtype):
    ids = [2**62 + 1, None, 2**62 + 3]
    frame = pd.DataFrame({"id": pd.Series(ids, dtype="Int64").astype(dtype)})
    assert table_of(frame).cells["id"].to_list() == ids


def test_arrays_and_boolean_columns_keep_their_types(
    table_of,
):
    array = np.ma.masked_equal(np.array([[2**62 + 1], [0]], ">i8"), 0)
    assert table_of(array).cells.rows() == [(2**62 + 1,), (None,)]
    for dtype in ("boolean", object):
        frame = pd.DataFrame({"ok": pd.Series([True, None, False], dtype=dtype)})
        assert table_of(frame).cells["ok"].to_list() == [True, None, False]


@pytest.mark.parametrize(
    ("last", "is_total"),
    [
        ("Total,116.05,20800", True),
        ("Grand Total,38.7,5200", True),
        ("Total,38.7,5200", True),
        ("Total,9000,90000", True),
        ("Total,39.9,1020", False),
        ("Total,39.9,1020\nZed,38.5,990", False),
    ],
)
def test_a_total_must_bear_out_its_name(table_of, text_file, last, is_total):
    assert ("Total" in "".join(table_of(text_file(f"{CLEAN}{last}\n")).cells["name"])) != is_total


def test_subtotals_among_the_rows_are_skipped(measure, text_file):
    text = CLEAN.replace("Cy", "North Total,79.35,7850\nCy") + "South Total,36.7,12950\n"
    assert measure(text_file(text)) == VALUES


def test_closing_remarks_are_skipped_and_a_last_row_with_only_a_name_is_not(
    table_of, measure, text_file
):
    assert measure(text_file(f"{CLEAN},,\nTaken from: the ledger,,\nAs of: May,,\n")) == VALUES
    assert table_of(text_file(f"{CLEAN}Ed Moss,,\n")).cells.height == 5


def test_a_backslash_before_a_quote_escapes_it_only_where_quotes_are_not_doubled(
    table_of, text_file
):
    for written, meant in [
        (r'"a \"b\" c"', 'a "b" c'),
        (r'"a \""b"" c"', r'a \"b" c'),
        (r'"C:\"', "C:\\"),
    ]:
        assert table_of(text_file(CLEAN.replace("Bo", written))).cells["name"][1] == meant


def test_long_quoted_cells_do_not_hide_the_separator(measure, text_file):
    story = '"' + "first, this; then, that\n" * 90 + '"'
    rows = "".join(f"{n}.5\t{story}\t{n * n}\n" for n in range(30))
    assert measure(text_file(f"a\tstory\tb\n{rows}"))["b"] == [n * n for n in range(30)]


@pytest.mark.parametrize("form", ["[{}, {}]", "[{} {}]", "{{{},{}}}", "({}, {})"])
def test_vectors_written_as_text_are_spread(measure, form):
    cells = [form.format(0.5, "1e-3"), None, form.format(-2.5, 3.0)]
    assert measure(pl.DataFrame({"v": cells})) == {"v_1": [0.5, None, -2.5], "v_2": [1e-3, None, 3]}


def test_what_pandas_and_arrow_store_in_parquet_is_read_for_what_it_is(table_of, measure, tmp_path):
    frame = pd.DataFrame(VALUES, index=[17, 3, 40, 8]).assign(
        month=pd.period_range("2021-03", periods=4, freq="M"),
        band=pd.interval_range(0, 4),
        seen=pd.to_datetime(["2021-03-01T12:00+05:45"] * 4),
        wait=pd.to_timedelta([1, 2, 90, 4], "min"),
    )
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert measure(path) == VALUES | {"wait": [60, 120, 5400, 240]}
    assert table_of(path).cells["seen"].dt.convert_time_zone("UTC").dt.minute()[0] == 15
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.array([[0.5, 1.5], [2.5, 3.5]]))
    parquet.write_table(pa.table({"v": tensors}), path)
    assert measure(path) == {"v_1": [0.5, 2.5], "v_2": [1.5, 3.5]}

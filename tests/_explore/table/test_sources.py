import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from nube._explore.options import Options
from nube._explore.table import classify_columns, read_table
from nube._explore.table.table import MOST_ROWS

CLEAN = "name,length,mass\nAnn,39.1,3750\nBo,40.25,4100\nCy,,950\nDi,36.7,12000\n"
VALUES = {"length": [39.1, 40.25, None, 36.7], "mass": [3750, 4100, 950, 12000]}
ROWS = [["name", "length", "mass"], *map(list, zip("abcd", *VALUES.values(), strict=True))]


def measure(source, **given):
    options = Options(**given)
    columns = classify_columns(read_table(source, options), options)
    return {c.name: c.numbers.values.to_list() for c in columns if not c.left_out}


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
    "no last line end": CLEAN.strip(),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them_give_the_clean_values(text_file, text):
    assert measure(text_file(text)) == VALUES


def test_skipped_rows_are_noted_and_the_rest_keep_their_numbers(text_file):
    table = read_table(text_file(f"Title\n{CLEAN}\nTotal,1,2\n"), Options())
    assert table.row_numbers.tolist() == [3, 4, 5, 6]
    assert [note.split(":")[0] for note in table.notes[1:]] == ["Skipped row 7", "Skipped row 8"]


def test_a_total_can_be_kept_and_a_class_called_average_is_no_total(text_file):
    assert measure(text_file(CLEAN + "Total,1,2\n"), keep_totals=True)["mass"][-1] == 2
    assert measure(text_file(CLEAN.replace("Bo", "average").replace("Di", "average"))) == VALUES


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_in_the_message_and_read_with_the_flag(text_file, encoding):
    path = text_file(CLEAN.replace("mass", "größe"), encoding=encoding)
    with pytest.raises(ValueError, match=f"--encoding {encoding}"):
        measure(path)
    assert measure(path, encoding=encoding)["größe"] == VALUES["mass"]


def test_a_table_without_a_header_needs_the_flag(text_file):
    path = text_file(CLEAN.partition("\n")[2])
    with pytest.raises(ValueError, match="--header-row 0"):
        measure(path)
    assert list(measure(path, header_row=0).values()) == list(VALUES.values())


@pytest.mark.parametrize("names", ["2010,2015,2019", "400.5,401,401.5", "0,1,2"])
def test_years_and_even_steps_pass_as_names(text_file, names):
    assert list(measure(text_file(f"{names}\n1.5,7,3\n2.5,4,9\n"))) == names.split(",")


def test_one_column_needs_no_separator(text_file):
    assert measure(text_file("length\n1.5\n2.5\n")) == {"length": [1.5, 2.5]}


def test_blank_repeated_and_pattern_like_names_stay_apart(text_file):
    found = measure(text_file("a,a,,*,^a.*$\n1.5,2.5,3.5,4.5,5.5\n"))
    assert found == {"a": [1.5], "a_2": [2.5], "column_3": [3.5], "(*)": [4.5], "(^a.*$)": [5.5]}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        (CLEAN.replace("Bo", "Bo, jr"), {"separator": ","}, "row 3 has more cells"),
        (CLEAN.replace("Bo", '"Bo'), {"separator": ","}, "quotation mark"),
        (CLEAN, {"header_row": 9}, "past the last row"),
        (CLEAN, {"separator": "::"}, "--separator"),
        (CLEAN, {"encoding": "klingon"}, "not a known encoding"),
        (CLEAN, {"sheet": "1"}, "for workbooks"),
    ],
)
def test_a_bad_text_file_is_refused_with_its_cause(text_file, text, options, message):
    with pytest.raises(ValueError, match=message):
        measure(text_file(text), **options)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.npy"])
@pytest.mark.parametrize("text", ["", CLEAN])
def test_a_file_that_is_not_what_its_name_says_is_refused(text_file, name, text):
    with pytest.raises(ValueError, match=f"cannot read {name}"):
        measure(text_file(text, name))


def test_a_workbook_is_read_by_sheet(workbook):
    path = workbook(notes=[["x", "y"], [1.5, 2.5]], birds=[[], ["Field notes"], [], *ROWS])
    assert measure(path) == {"x": [1.5], "y": [2.5]}
    assert "--sheet" in read_table(path, Options()).notes[0]
    assert measure(path, sheet="birds") == measure(path, sheet=2) == VALUES
    assert read_table(path, Options(sheet="birds")).row_numbers[0] == 5
    with pytest.raises(ValueError, match="notes and birds"):
        measure(path, sheet="fish")


def test_a_workbook_keeps_every_digit(workbook):
    values = [1.234e-12, 0.1234567890123456, 6.02e23, -1.234]
    path = workbook(sheet=[["x", "code"], *([value, "007"] for value in values), ["oops", "008"]])
    assert measure(path) == {"x": [*values, None]}
    assert read_table(path, Options()).cells["code"][0] == "007"


def test_frames_parquet_and_arrays_agree(tmp_path, text_file):
    frame = pd.read_csv(text_file(CLEAN))
    frame.to_parquet(tmp_path / "t[1].parquet")
    np.save(tmp_path / "t.npy", frame[list(VALUES)].to_numpy())
    polars = pl.DataFrame(VALUES)
    for source in (frame, frame.convert_dtypes(), frame.astype(object), polars, polars.lazy()):
        assert measure(source) == VALUES
    assert measure(tmp_path / "t[1].parquet") == VALUES
    assert list(measure(tmp_path / "t.npy").values()) == list(VALUES.values())


def test_a_pandas_index_labels_rows_and_is_never_measured():
    frame = pd.DataFrame(VALUES, index=pd.Index([0.5, 7.5, 3.5, 9.5], name="depth"))
    assert measure(frame) == VALUES
    assert read_table(frame, Options()).cells["depth"].to_list() == [0.5, 7.5, 3.5, 9.5]


def test_vectors_become_columns_and_other_types_are_left_out():
    frame = pl.DataFrame(
        {
            "v": [[0.5, 1.5], [2.5, 3.5]],
            "tags": [["a"], ["b", "c"]],
            "day": [datetime.date(2024, 1, 2)] * 2,
            "wait": [datetime.timedelta(1)] * 2,
            "ok": [True, False],
            "raw": [b"\xff", b"\x00"],
            "nothing": [None, None],
        }
    )
    assert measure(frame) == {"v_1": [0.5, 2.5], "v_2": [1.5, 3.5]}


def test_pickled_arrays_and_other_objects_are_refused(tmp_path):
    np.save(tmp_path / "t.npy", np.array([[{}, 1]], dtype=object))
    with pytest.raises(ValueError, match="array of numbers"):
        measure(tmp_path / "t.npy")
    with pytest.raises(ValueError, match="3-D"):
        measure(np.zeros((2, 2, 2)))
    with pytest.raises(TypeError, match="got dict"):
        measure(VALUES)


def test_tables_past_the_limits_are_refused_before_they_are_copied(text_file):
    for shape, what in [
        ((6_000_000, 1), "rows"),
        ((1, 60_000), "columns"),
        ((10**6, 999), "cells"),
    ]:
        with pytest.raises(ValueError, match=f"{what}, which is the limit"):
            measure(np.broadcast_to(0.0, shape))
    with pytest.raises(ValueError, match="rows, which is the limit"):
        measure(text_file("a,b\n" + "1,2\n" * (MOST_ROWS + 1)))

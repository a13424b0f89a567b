import polars as pl
import pytest

from nube._explore.options import Options
from nube._explore.table import classify_columns, read_table

SIZES = [3.5, 1.25, 8.0, 2.5, 9.75, 4.5, 7.25, 6.5, 5.75, 0.5, 2.25, 8.5]
COUNTS = [12, 7, 30, 7, 19, 44, 3, 25, 12, 9, 61, 5]


def classify(source, **given):
    options = Options(**given)
    table = read_table(pl.DataFrame(source) if isinstance(source, dict) else source, options)
    return {column.name: column for column in classify_columns(table, options)}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1 234,5", "2\u00a0000", "3\u202f000"], [1234.5, 2000, 3000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["−2.5", "(3.5)", "4.5-", "+1.5"], [-2.5, -3.5, -4.5, 1.5]),
        (["$1,200.50", "-$3", "$-4"], [1200.5, -3, -4]),
        (["12.5%", "7 %", "3"], [12.5, 7, 3]),
        (["3.5 kg", "4kg"], [3.5, 4]),
        (["1,5E+03", "2e-2"], [1500, 0.02]),
        (["１２.５", " 7 "], [12.5, 7]),
        (["1.5", "n/a", "-", "NULL", "", "?"], [1.5, None, None, None, None, None]),
    ],
)
def test_numbers_are_read_as_people_type_them(cells, values):
    column = classify({"x": cells})["x"]
    assert (column.numbers.values.to_list(), column.left_out, column.warnings) == (values, None, [])


def test_a_cell_that_reads_two_ways_is_settled_by_other_columns_or_the_flag(text_file):
    mass = ["3,750", "4,100"]
    assert classify({"m": mass, "x": ["1.5", "2"]})["m"].numbers.values[0] == 3750
    assert classify({"m": mass, "x": ["1,5", "2"]})["m"].numbers.values[0] == 3.75
    assert classify({"m": mass}, decimal=",")["m"].numbers.values[0] == 3.75
    assert classify({"m": ["3.750", "39.1"]}, decimal=",")["m"].numbers.values[1] == 39.1
    for source in ({"m": mass}, text_file("m;n\n3.750;4\n4.100;5\n")):
        with pytest.raises(ValueError, match=r"750' in 'm', row \d.*decimal="):
            classify(source)


@pytest.mark.parametrize(
    "stray", ["about 4", "4²", "4.5¹", "①", "4½", "<LOD", "#DIV/0!", "inf", "4 kg", "1e999", "(4"]
)
def test_a_stray_cell_is_a_gap_and_a_warning(stray):
    column = classify({"x": [*map(str, SIZES), stray]})["x"]
    assert column.left_out is None
    assert column.numbers.values.to_list() == [*SIZES, None]
    assert f"{stray!r} in row 13" in column.warnings[0]


def test_a_column_with_many_words_goes_with_a_warning_and_can_be_had_back():
    table = {"x": [*map(str, SIZES), *["low"] * 8]}
    assert "include='x'" in classify(table)["x"].warnings[0]
    assert classify(table, include="x")["x"].numbers.values.count() == len(SIZES)


def test_a_column_of_mixed_units_is_neither_added_up_nor_dropped_in_silence():
    column = classify({"x": ["3 kg", "900 g", "2 lb", "4 oz", "1 t", "5 st"]})["x"]
    assert column.left_out
    assert "'x'" in column.warnings[0]


@pytest.mark.parametrize("cells", [["1.5", "-999", "-999.0"], [1.5, -999.0, -999.0]])
def test_a_code_for_gaps_can_be_named(cells):
    assert classify({"x": cells}, missing=-999)["x"].numbers.values.to_list() == [1.5, None, None]


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("CustomerID", COUNTS, "identifier"),
        ("zip code", COUNTS, "identifier"),
        ("Unnamed: 0", list(range(12)), "identifier"),
        ("x", [f"{count:05}" for count in COUNTS], "identifier"),
        ("x", [5_550_000_000 + 7919 * n * n for n in range(12)], "identifier"),
        ("x", [5_550_000_000 + 7919 * (n % 9) ** 2 for n in range(12)], "identifier"),
        ("account", [40_001 + 997 * count for count in COUNTS], "identifier"),
        ("x", [1.7e9 + 1e5 * size for size in SIZES], "date"),
        ("x", [1_700_000_000_000 + 10**8 * count for count in COUNTS], "date"),
        ("x", [1950_03_14 + 10_000 * count for count in COUNTS], "date"),
        ("built", [1950 + count for count in COUNTS], "year"),
        ("Año", [1850 + count for count in COUNTS], "year"),
        ("month", [count % 12 for count in COUNTS], "date"),
        ("order_date", [45000 + size for size in SIZES], "date"),
        ("created_at", [1_700_000_000 + count for count in COUNTS], "date"),
        ("x", ["2024-01-31"] * 12, "date"),
        ("x", ["31.01.2024"] * 12, "date"),
        ("class", [count % 3 for count in COUNTS], "label"),
        ("smoker", [count % 2 for count in COUNTS], "yes-or-no"),
        ("x", ["red"] * 12, "text"),
        ("x", ["NA"] * 12, "empty"),
    ],
)
def test_what_is_not_a_measurement_is_left_out_with_its_role(name, cells, role):
    assert role in classify({name: cells, "a": SIZES, "b": SIZES})[name].left_out


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("humid", COUNTS),
        ("years_employed", COUNTS),
        ("visits per year", COUNTS),
        ("reaction time", COUNTS),
        ("number of rooms", COUNTS),
        ("NO", SIZES),
        ("customer", COUNTS),
        ("sales per customer", [40_001 + 997 * count for count in COUNTS]),
        ("budget", [10**8 + 10**6 * count for count in COUNTS]),
        ("mass_g", [1950 + 100 * count for count in COUNTS]),
        ("revenue", [10**8 + 7919 * count**3 * n for n, count in enumerate(COUNTS, 1)]),
    ],
)
def test_measurements_that_resemble_other_things_are_kept(name, cells):
    assert classify({name: cells})[name].left_out is None


def test_numbers_that_may_be_a_spreadsheets_dates_get_a_warning():
    column = classify({"joined": [44000 + 20 * count for count in COUNTS]})["joined"]
    assert "describe='joined'" in column.warnings[0]


def test_a_table_of_yes_or_no_columns_is_measured():
    bits = [count % 2 for count in COUNTS]
    assert not any(column.left_out for column in classify({"a": bits, "b": bits}).values())


def test_flags_overrule_the_guesses():
    table = {"year": [2000 + count for count in COUNTS], "a": SIZES, "b, c": SIZES}

    def kept(**options):
        return [name for name, c in classify(table, **options).items() if not c.left_out]

    assert kept(include="YEAR", exclude="b, c") == kept(columns="year,a") == ["year", "a"]
    assert kept(truth="a") == ["b, c"]
    with pytest.raises(ValueError, match="Did you mean 'year'"):
        kept(exclude="yaer")
    with pytest.raises(ValueError, match="both"):
        kept(include="a", truth="a")


@pytest.mark.parametrize(
    ("cells", "values", "quoted"),
    [
        (["640", "1.1K", "32.3k", "2M"], [640, 1100, 32300, 2e6], "'1.1K' in row 2"),
        (["$1.5m", "$900k", "$2bn"], [1.5e6, 9e5, 2e9], "'$1.5m' in row 1"),
        (["3,5 Mio", "800"], [3.5e6, 800], "read as 3500000"),
        (["291K", "300.5K"], [291, 300.5], "K taken for a unit"),
        (["12%", "40%", "0.3"], [12, 40, 0.3], "with and without a unit"),
        (["2.5万", "3万", "8000"], [2.5, 3, 8000], "with and without a unit"),
        (["7.5", "<0.2", "> 90", "≤0.1"], [7.5, 0.2, 90, 0.1], "3 limits"),
    ],
)
def test_a_guess_about_what_a_cell_means_is_quoted_and_the_cell_is_kept(cells, values, quoted):
    column = classify({"x": cells})["x"]
    assert column.numbers.values.to_list() == values
    assert quoted in column.warnings[0]
    assert column.written.to_list() == cells


def test_bands_are_not_limits():
    column = classify({"pay": ["<=50K", ">50K"] * 6})["pay"]
    assert (column.left_out, column.warnings) == ("text", [])


def test_square_metres_are_a_unit():
    assert classify({"x": ["52.5 m²", "80 m²"]})["x"].numbers.values.to_list() == [52.5, 80]


@pytest.mark.parametrize("spell", [int, str])
def test_numbers_too_long_for_a_float_are_identifiers(spell):
    assert "identifier" in classify({"post": [spell(2**62 + n) for n in COUNTS]})["post"].left_out


@pytest.mark.parametrize("spell", [bool, lambda flag: str(flag).upper()])
def test_booleans_are_yes_or_no_codes(spell):
    flags = [spell(count > 10) for count in COUNTS]
    table = {"ok": flags, "a": SIZES, "b": SIZES}
    assert "yes-or-no" in classify(table)["ok"].left_out
    for column in classify(table, include="ok")["ok"], classify({"ok": flags})["ok"]:
        assert not column.left_out
        assert column.numbers.values.to_list() == [count > 10 for count in COUNTS]
        assert column.written.to_list() == flags

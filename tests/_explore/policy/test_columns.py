import numpy as np
import pandas as pd
import pytest

SIZES = [3.5, 1.25, 8.0, 2.5, 9.75, 4.5, 7.25, 6.5, 5.75, 0.5, 2.25, 8.5]
COUNTS = [12, 7, 30, 7, 19, 44, 3, 25, 12, 9, 61, 5]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1 234,5", "2\u00a0000", "3\u202f000"], [1234.5, 2000, 3000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,412", "230", "305"], [1412, 230, 305]),
        (["−2.5", "(3.5)", "4.5-", "+1.5"], [-2.5, -3.5, -4.5, 1.5]),
        (["$1,200.50", "-$3", "$-4"], [1200.5, -3, -4]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.5%", "7 %", "3"], [12.5, 7, 3]),
        (["12%", "40%", "0.25"], [12, 40, 25]),
        (["3.5 kg", "4kg", "500 g"], [3.5, 4, 0.5]),
        (["52.5 m²", "80 m²"], [52.5, 80]),
        (["640", "1.5K", "32.5k", "2M"], [640, 1500, 32500, 2e6]),
        (["$1.5m", "$900k", "$2bn"], [1.5e6, 9e5, 2e9]),
        (["3,5 Mio", "800"], [3.5e6, 800]),
        (["2.5万", "3万", "8000"], [25000, 30000, 8000]),
        (["291K", "300.5K"], [291, 300.5]),
        (["7.5", "<0.2", "> 90", "≤0.1", "10+", "about 4"], [7.5, 0.2, 90, 0.1, 10, 4]),
        (
            ["7.5", "8.5", "9.5", "4.5*", "3.5 p", "2.5 (e)", "1.5²"],
            [7.5, 8.5, 9.5, 4.5, 3.5, 2.5, 1.5],
        ),
        (["1 - Not at all", "2", "3", "Extremely (7)"], [1, 2, 3, 7]),
        (["1: Poor", "2: Fair", "3: Good", "9: Don't know"], [1, 2, 3, None]),
        (["3:45", "1:02:03", "2 days 00:00:01"], [225, 3723, 172_801]),
        (["2 days 09:42:00", "0 days 10:00:00"], [207_720, 36_000]),
        (["5 min 30 s", "12 min 15 s"], [330, 735]),
        (["7.5", "8.5 b", "9.5 ep", "4.5 bdu"], [7.5, 8.5, 9.5, 4.5]),
        (["7.5", "8.5[2]", "9.5 ± 0.3"], [7.5, 8.5, 9.5]),
        (["1h 30m", "PT45M", "20 s"], [5400, 2700, 20]),
        (["5'8\"", "6' 1"], [68, 73]),
        (["1,5E+03", "2e-2"], [1500, 0.02]),
        (["１２.５", " 7 "], [12.5, 7]),
    ],
)
def test_numbers_are_read_as_people_type_them(planned, cells, values):
    found = planned({"x": cells})
    assert found.values == {"x": values}
    assert found.warnings == [] or None in values


def test_the_usual_spellings_of_a_gap_need_no_warning(planned):
    found = planned({"x": [*map(str, SIZES), "n/a", "-", "NULL", "", "?", ".."]})
    assert (found.values["x"], found.warnings) == ([*SIZES, *[None] * 6], [])


def test_a_cell_that_reads_two_ways_is_settled_by_other_columns_or_the_flag(planned, text_file):
    mass = ["3,750", "4,100"]
    assert planned({"m": mass, "x": ["1.5", "2"]}).values["m"][0] == 3750
    assert planned({"m": mass, "x": ["1,5", "2"]}).values["m"][0] == 3.75
    assert planned({"m": mass}, decimal=",").values["m"][0] == 3.75
    assert planned({"m": ["3.750", "39.1"]}, decimal=",").values["m"] == [3750, 39.1]
    for source in ({"m": mass}, text_file("m;n\n3.750;4\n4.100;5\n")):
        with pytest.raises(ValueError, match=r"750' in 'm', row \d.*decimal="):
            planned(source)


@pytest.mark.parametrize(
    "stray", ["4²", "①", "4½", "<LOD", "#DIV/0!", "inf", "900 g", "1e999", "(4"]
)
def test_a_stray_cell_is_a_gap_and_a_warning(planned, stray):
    found = planned({"x": [*map(str, SIZES), stray]})
    assert found.values["x"] == [*SIZES, None]
    assert f"{stray!r} in row 13" in found.warnings[0]


@pytest.mark.parametrize(
    "others", [["low"] * 8, ["3 kg", "9 cm", "2 h", "$4", "1 L", "5 MB", "1%", "2°C"]]
)
def test_a_column_of_mixed_things_goes_with_a_warning_and_can_be_had_back(planned, others):
    table = {"x": [*map(str, SIZES), *others], "y": np.arange(20) ** 0.5}
    assert "include='x'" in planned(table).warnings[0]
    assert planned(table, include="x").values["x"][:12] == SIZES


@pytest.mark.parametrize("cells", [["1.5", "-3", "-3.0", "2"], [1.5, -3.0, -3.0, 2.0]])
def test_a_code_for_gaps_can_be_named(planned, cells):
    assert planned({"x": cells}, missing=-3).values["x"] == [1.5, None, None, 2]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("CustomerID", COUNTS, "identifiers"),
        ("zip", COUNTS, "identifiers"),
        ("Unnamed: 0", list(range(12)), "identifiers"),
        ("x", list(range(12)), "counts the rows"),
        ("x", [f"{count:05}" for count in COUNTS], "leading zeros"),
        ("x", [5_550_000_000 + 7919 * (n % 9) ** 2 for n in range(12)], "one length"),
        ("x", [2**62 + n**15 for n in range(12)], "too long"),
        ("x", [str(2**62 + n**15) for n in range(12)], "too long"),
        ("account", [40_001 + 997 * count for count in COUNTS], "serial numbers"),
        ("x", [1.7e9 + 1e5 * size for size in SIZES], "dates"),
        ("x", [1_700_000_000_000 + 10**8 * count for count in COUNTS], "dates"),
        ("x", [1950_03_14 + 10_000 * count for count in COUNTS], "dates"),
        ("order_date", [45000 + size for size in SIZES], "dates"),
        ("created_at", [1_700_000_000 + count for count in COUNTS], "dates"),
        ("x", ["2024-01-31"] * 12, "dates"),
        ("x", ["31.01.2024"] * 12, "dates"),
        ("x", [f"{8 + count % 9}:30" for count in COUNTS], "times"),
        ("wave", [2010 + count % 3 for count in COUNTS], "which year"),
        ("Año", [1850 + count for count in COUNTS], "which year"),
        ("month", [count % 12 for count in COUNTS], "part of a date"),
        ("class", [count % 3 for count in COUNTS], "an answer"),
        ("smoker", [count % 2 for count in COUNTS], "Categories are only"),
        ("x", [f"came back {count} times about it" for count in COUNTS], "free text"),
        ("x", ["red"] * 12, "the same"),
        ("x", ["NA"] * 12, "empty"),
    ],
)
def test_what_is_not_a_measurement_has_its_reason(planned, name, cells, reason):
    table = {name: cells, "a": SIZES, "b": np.sqrt(COUNTS), "c": SIZES[::-1]}
    column = planned(table).plan.columns[name]
    assert not column.role.shapes and reason in column.reasons["role"]


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize(
    "name",
    [
        "humid",
        "years_employed",
        "number of rooms",
        "sales per customer",
        "joined",
        "votes_no",
        "size_class",
        "code",
        "yearly_target",
    ],
)
def test_a_name_does_not_overrule_values_that_bunch_as_amounts_do(planned, name, size):
    amounts = size * (np.resize([200, 500, 900], 300) + np.random.default_rng(0).normal(0, 30, 300))
    assert planned({name: amounts.round()}).roles[name] == "measure"


def test_a_year_of_building_is_a_trait_and_a_panels_counter_is_not(planned):
    built = 2020 - np.random.default_rng(0).exponential(20, 300).astype(int).clip(0, 110)
    roles = planned({"built": built, "unit": np.arange(300) // 10}).roles
    assert roles == {"built": "measure", "unit": "ignore"}


def test_a_place_only_describes_if_the_table_has_more_to_go_by(planned):
    place = {"lat": [40 + size for size in SIZES], "long": np.sqrt(COUNTS)}
    others = {name: np.random.default_rng(j).normal(size=12) for j, name in enumerate("abc")}
    assert list(planned(place | others).values) == [*"abc"]
    assert list(planned(place).values) == ["lat", "long"]
    assert "long" in planned({"long": place["long"]} | others).values


def test_flags_overrule_the_guesses(planned):
    table = {"year": [2000 + count for count in COUNTS], "a": SIZES, "b, c": SIZES}

    def kept(**options):
        return list(planned(table, **options).values)

    assert kept(include="YEAR", exclude="b, c") == kept(columns="year,a") == ["year", "a"]
    assert kept(truth="a") == kept(exclude="column #2") == ["b, c"]
    with pytest.raises(ValueError, match="Did you mean 'year'"):
        kept(exclude="yaer")
    with pytest.raises(ValueError, match="both"):
        kept(include="a", truth="a")


def test_a_vector_has_one_plan_unless_a_place_is_named(planned):
    table = pd.DataFrame({"v": list(np.random.default_rng(0).normal(size=(12, 3)))})
    assert planned(table).roles == {"v": "measure"}
    assert list(planned(table, exclude="v_2").values) == ["v_1", "v_3"]
    assert list(planned(table, columns="v_2").values) == ["v_2"]


@pytest.mark.parametrize("spell", [bool, lambda flag: str(flag).upper()])
def test_booleans_are_measured_if_they_are_all_there_is_or_on_request(planned, spell):
    flags = [spell(count > 10) for count in COUNTS]
    table = {"ok": flags, "a": SIZES, "b": SIZES}
    assert planned(table).roles["ok"] == "describe"
    for found in planned(table, include="ok"), planned({"ok": flags}):
        assert found.values["ok"] == [count > 10 for count in COUNTS]
        assert found.variables["ok"].written.to_list() == flags


def test_an_earlier_runs_columns_are_not_measured(quickly, planned, groups):
    rows = quickly(groups, tsne=True, plan='[clusters.names]\n1 = "Us"\n').rows
    assert list(planned(rows.assign(mine=np.arange(120) ** 0.5 % 1)).values) == [*"abc", "mine"]


@pytest.mark.parametrize(("categories", "shaping"), [(4, 15), (11, 26)])
def test_a_minority_of_categories_shapes_the_clusters_only_if_they_are_many(
    planned, categories, shaping
):
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(200, 15))).add_prefix("x")
    words = pd.DataFrame(random.choice(["oak", "ash", "elm"], (200, categories))).add_prefix("w")
    assert len(planned(numbers.join(words)).values) == shaping

"""Surveys: their headers, their ratings in words, and their ticked boxes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from nube._explore.policy.answers import in_order

AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
]
BODY = "".join(f"{n},{n % 5 + 1},{n * n % 7},{AGREEMENT[n % 3]}\n" for n in range(20))


@pytest.mark.parametrize(
    "answers",
    [
        AGREEMENT,
        ["Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Satisfied", "Very satisfied"],
        ["Not at all likely", "Slightly likely", "Likely", "Very likely", "Extremely likely"],
        ["never", "rarely", "sometimes", "often", "always"],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
        ["LOW", "MEDIUM", "HIGH"],
        ["Under 18", "18-29", "30 to 60", "> 60"],
        ["$0 - $9,999", "$10,000 - $99,999", "$100,000+"],
        ["[5,25]", "(25,105]", "(105,200]"],
    ],
)
def test_answers_are_put_in_their_order(answers):
    assert in_order(sorted(answers, key=lambda answer: answer[::-1])) == answers


@pytest.mark.parametrize(
    "answers",
    [
        ["red", "green", "blue"],
        ["unemployed", "student", "retired"],
        ["Agree", "Disagree"],
        ["1-2 weeks", "3-6 months", "7-9 days"],
        ["1-0", "2-1", "3-1"],
    ],
)
def test_other_answers_have_none(answers):
    assert in_order(answers) is None


def test_items_share_a_scale_and_not_knowing_is_a_gap(planned):
    first = [*AGREEMENT, "Don't know"] * 5
    second = ["Strongly disagree", "Agree", "Strongly agree"] * 10
    found = planned({"a": first, "b": second})
    assert (found.values["a"][:6], found.values["b"][:3]) == ([1, 2, 3, 4, 5, None], [1, 4, 5])
    assert found.warnings == []


def test_a_minus_beside_a_plus_is_an_answer(planned):
    assert planned({"protein": ["-", "+", "++", "+/-"] * 6}).values["protein"][:4] == [1, 3, 4, 2]


def test_a_minus_beside_a_plus_and_a_word_is_a_category_of_its_own(planned, quickly):
    table = pl.DataFrame({"culture": ["-", "+", "contaminated", "?"] * 9, "site": [*"abc"] * 12})
    assert planned(table).values["culture"][:4] == ["-", "+", "contaminated", None]
    assert planned({"culture": ["-", "few", "many colonies"] * 9}).values["culture"][0] is None
    model = quickly(table, k=2).model
    assert model.apply(table.head(1))["flag"][0] is None
    as_gap = '[columns.culture]\nblanks = ["-"]\n'
    assert planned(table, plan=as_gap).values["culture"][:4] == [None, "+", "contaminated", "?"]


def test_how_a_survey_was_taken_shapes_nothing(planned):
    columns = {"Duration (in seconds)": [60 + n * n % 97 for n in range(30)], "a": AGREEMENT * 6}
    assert planned(columns).roles["Duration (in seconds)"] == "measure"
    columns["ResponseId"] = [f"R_{n}x" for n in range(30)]
    assert planned(columns).roles["Duration (in seconds)"] == "describe"


def test_pandas_ordered_categories_keep_their_order(planned):
    sizes = pd.Categorical(["cup", "jug", "barrel"] * 9, ["cup", "jug", "barrel"], ordered=True)
    assert planned(pd.DataFrame({"size": sizes})).values["size"][:3] == [1, 2, 3]


def test_labelled_codes_with_no_order_are_categories(planned):
    assert planned({"x": ["1 - North", "2 - South", "3 - West"] * 9}).roles["x"] == "category"


@pytest.mark.parametrize(
    ("mark", "options"), [(",", "1234"), ("; ", ["Bus", "Car", "Tram (a)", "Walk"])]
)
def test_ticked_options_become_columns_of_yes_and_no(planned, mark, options):
    ticks = np.random.default_rng(0).random((60, 4)) < 0.4
    cells = [mark.join(np.array([*options])[row]) for row in ticks]
    assert planned({"Q": cells}).values == {
        f"Q: {option}": np.where(column, "yes", "no").tolist()
        for option, column in zip(options, ticks.T, strict=True)
    }


def test_sentences_that_share_a_greeting_are_not_ticks(planned):
    greetings = ["Hello,", "Good morning,", "Sorry,"]
    texts = [f"{greetings[n % 3]} parcel {n // 3} is late, order {n // 3} too" for n in range(90)]
    assert planned(pl.DataFrame({"body": texts})).roles == {"body": "words"}


def test_decimal_commas_are_not_ticks(planned):
    numbers = np.random.default_rng(0).uniform(1, 5, 200).round(1)
    assert planned({"x": [str(x).replace(".", ",") for x in numbers]}).values["x"] == [*numbers]


def test_a_blank_box_is_a_no(planned):
    assert planned({"bus": ["Bus", None, None] * 9}).values["bus"][:3] == ["yes", "no", "no"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (
            'id,Q1,Q2,Q3\nWho,"How fast?","How far?",Why (1)\n{"a":1},{"a":2},{"a":3},{"a":4}',
            ["id", "Q1", "Q2", "Q3"],
        ),
        (
            "id,Rate these,,Agree?\n,Speed,Range,Response",
            ["id", "Rate these - Speed", "Rate these - Range", "Agree?"],
        ),
        (
            "Sales,,,\n\n,Units,,\nid,2020,2020b,view",
            ["id", "2020", "2020b", "view"],
        ),
        (
            ",sum,sum,mode\n,2020,2021,view\nid,,,",
            ["id", "sum - 2020", "sum - 2021", "mode - view"],
        ),
        (
            ",North,South,\nid,sales,sales,view",
            ["id", "North - sales", "South - sales", "South - view"],
        ),
    ],
    ids=["wording", "grid", "title", "pandas", "groups"],
)
def test_a_header_of_several_rows_names_the_columns_and_is_no_data(
    table_of, text_file, header, names
):
    table = table_of(text_file(f"{header}\n{BODY}"), separator=",")
    assert (table.cells.columns, table.cells.height) == (names, 20)


def test_a_first_row_of_rare_answers_is_data(table_of, text_file):
    text = "a,b,c,d\nrare,odd,tea,tea\n" + "tea,milk,tea,milk\nmilk,tea,milk,tea\n" * 10
    assert table_of(text_file(text)).cells.height == 21


def test_options_that_differ_only_in_case_are_both_kept(planned):
    cells = ["Bus, car", "bus, Tram", "Tram, car", "car", "Bus, Tram", "bus, car"] * 6
    assert [*planned({"Q": cells}).values] == ["Q: Bus", "Q: Tram", "Q: bus", "Q: car"]


def test_a_dash_among_the_plans_levels_is_no_gap(planned):
    plan = '[columns.grade]\nlevels = ["-", "o", "+"]\n'
    assert planned({"grade": [*"+-o"] * 9}, plan=plan).values["grade"][:3] == [3, 1, 2]


def test_plus_and_minus_are_two_known_classes(quickly):
    x = np.resize([0, 9], 60) + np.random.default_rng(0).normal(size=60)
    result = quickly(pd.DataFrame({"x": x, "test": [*"+-"] * 30}), truth="test", k=2)
    assert result.scores["adjusted_rand"] == 1

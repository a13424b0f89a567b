import numpy as np
import pytest

from nube._explore.policy.spelling import gap_codes

RANDOM = np.random.default_rng(0)
HEAT, LIGHT = RANDOM.normal(10, 9, 200), RANDOM.uniform(600, 2000, 200)
RATINGS = np.arange(200) % 5 + 1


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (HEAT, ["-200"]),
        (HEAT, ["-999.9"]),
        (HEAT, ["32767"]),
        (HEAT, ["-999", "999"]),
        (LIGHT, ["-200"]),
        (LIGHT, ["-1"]),
        (LIGHT, ["99999999"]),
        (np.arange(200) % 60 + 18, ["99"]),
        (np.arange(200) % 60 + 1950, ["0"]),
        (RATINGS, ["-9", "-8"]),
        (RATINGS, ["9"]),
        (RATINGS, ["98", "99"]),
    ],
)
def test_a_repeated_code_apart_from_the_rest_is_a_gap(values, codes):
    assert gap_codes(np.r_[values, np.repeat(np.array(codes, float), 8)]) == codes


@pytest.mark.parametrize(
    "values",
    [
        HEAT.round(),
        HEAT.clip(0, 20),
        np.arange(200) % 100,
        np.arange(200) % 12 - 1,
        np.arange(200) % 2 * 100,
        np.r_[-3, -3, np.arange(30)],
        np.r_[np.zeros(50), RANDOM.normal(1000, 5, 150)],
        np.r_[9, 9, np.repeat(range(6), [90, 50, 30, 10, 4, 1])],
        np.resize([19, 49, 99, 199, 999], 200),
    ],
)
def test_ordinary_columns_have_none(values):
    assert gap_codes(np.array(values, float)) == []


def test_a_code_is_a_gap_in_its_own_column_and_the_plan_can_undo_that(planned):
    table = {"heat": np.r_[-200, -200, HEAT], "profit": np.r_[-200, -200, 30 * HEAT]}
    found = planned(table)
    assert (found.values["heat"][0], found.values["profit"][0]) == (None, -200)
    assert ["-200" in warning for warning in found.warnings] == [True]
    undone = planned(table, plan="[columns.heat]\ngaps = []\n")
    assert (undone.values["heat"][0], undone.warnings) == (-200, [])

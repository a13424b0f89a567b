import numpy as np
import polars as pl
import pytest

from nube._explore.suspects import suspect_values

RANDOM = np.random.default_rng(0)
HEAT, LIGHT = RANDOM.normal(10, 9, 200), RANDOM.uniform(600, 2000, 200)


def warning(values):
    values = np.array(values, float)
    table = pl.DataFrame({"x": values})
    return suspect_values(table, [values.mean()], [values.std()], np.arange(999)).get("x")


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (HEAT, "-200"),
        (HEAT, "-999.9"),
        (HEAT, "32767"),
        (LIGHT, "-200"),
        (LIGHT, "-1"),
        (LIGHT, "99999999"),
        (np.arange(200) % 60 + 18, "99"),
        (np.arange(200) % 5 + 1, "-9"),
    ],
)
def test_a_repeated_value_apart_from_the_rest_is_pointed_out(values, code):
    assert warning([*values, *[float(code)] * 8]).endswith(f"missing='{code}'.")


@pytest.mark.parametrize(
    "values",
    [
        HEAT.round(),
        HEAT.clip(0, 20),
        np.arange(200) % 100,
        np.arange(200) % 12 - 1,
        np.arange(200) % 2 * 100,
        np.r_[np.zeros(50), RANDOM.lognormal(5, 0.5, 150)],
    ],
)
def test_ordinary_columns_get_no_warning(values):
    assert warning(values) is None


def test_a_row_that_is_wild_in_many_columns_gets_one_warning(quickly):
    X = np.random.default_rng(0).normal(size=(100, 8))
    X[6] = [900, -800, 700, 950, -990, 600, 850, 770]
    found = [text for text in quickly(X, k=2, max_correlation=1).warnings if "variance" in text]
    assert len(found) == 1
    assert found[0].startswith("Row 7 makes up") and "and 5 more" in found[0]

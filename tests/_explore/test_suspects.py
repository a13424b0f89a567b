import numpy as np
import polars as pl
import pytest

from nube._explore.suspects import suspect_value

RANDOM = np.random.default_rng(0)
HEAT, LIGHT = RANDOM.normal(10, 9, 200), RANDOM.uniform(600, 2000, 200)


def warning(values):
    values = np.array(values, float)
    return suspect_value(pl.Series("x", values), values.mean(), values.std(), np.arange(999))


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

"""Points out values that look like a code for a gap, or like a slip."""

import numpy as np
import polars as pl

from .._wording import quantity
from .spelling import option
from .table import present

_USUAL_CODES = (-99, -999, -9999)
_FEWEST_VALUES = 20
_FEWEST_OTHER_LEVELS = 5


def suspect_value(
    column: pl.Series, mean: float, deviation: float, row_numbers: np.ndarray
) -> str | None:
    """Return a warning, if the column deserves one."""
    if column.count() < _FEWEST_VALUES:
        return None
    if (code := _code_for_a_gap(present(column))) is not None:
        text = str(code).removesuffix(".0")
        return f"{column.name} holds {text}. If that marks a gap, pass {option('missing', text)}."
    values = column.to_numpy()
    row = np.nanargmax(abs(values - mean))
    if abs(values[row] - mean) > deviation * np.sqrt((column.count() - 1) / 2):
        return (
            f"{quantity(values[row], deviation)} in row {row_numbers[row]} makes up most of the "
            f"variance of {column.name}. Check that it is right."
        )
    return None


def _code_for_a_gap(values: np.ndarray) -> np.floating | None:
    """Return the lowest or highest value if it comes again and again, apart from all others."""
    levels, counts = np.unique(values, return_counts=True)
    if levels[0] in _USUAL_CODES and not (levels[1:] < levels[0] / 2).any():
        return levels[0]
    if len(levels) <= _FEWEST_OTHER_LEVELS:
        return None
    lowest, second, penultimate, highest = levels[[0, 1, -2, -1]].tolist()
    span = penultimate - second
    # One negative value among amounts needs no great distance, only more than their own steps.
    is_lone_negative = lowest < 0 <= second and second - lowest > 3 * span / (len(levels) - 3)
    if counts[0] > 1 and (second - lowest > span or (is_lone_negative and lowest.is_integer())):
        return levels[0]
    is_nines = highest >= 99 and set(f"{highest:g}") <= set("9.")
    if counts[-1] > 1 and highest - penultimate > (span / 4 if is_nines else 2 * span):
        return levels[-1]
    return None

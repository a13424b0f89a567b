"""Points out values that look like a code for a gap, or like a slip."""

from collections import defaultdict

import numpy as np
import polars as pl

from .._base.wording import abridged, listing, quantity
from .spelling import option
from .table import present

_USUAL_CODES = (-99, -999, -9999)
_FEWEST_VALUES = 20
_FEWEST_OTHER_LEVELS = 5
_MOST_SLIPS_IN_A_ROW = 3


def suspect_values(
    numbers: pl.DataFrame, means: np.ndarray, deviations: np.ndarray, row_numbers: np.ndarray
) -> dict[str, str]:
    """Return a warning for each column that deserves one. A row that is wild in many gets one."""
    warnings, slips = {}, defaultdict(list)
    for column, mean, deviation in zip(numbers, means, deviations, strict=True):
        if column.count() < _FEWEST_VALUES:
            continue
        name, values = column.name, column.to_numpy()
        if (code := _code_for_a_gap(present(column))) is not None:
            text = str(code).removesuffix(".0")
            warnings[name] = (
                f"{name} holds {text}. If that marks a gap, pass {option('missing', text)}."
            )
            continue
        row = np.nanargmax(abs(values - mean))
        if abs(values[row] - mean) > deviation * np.sqrt((column.count() - 1) / 2):
            slips[row_numbers[row]].append((name, quantity(values[row], deviation)))
    for number, cells in slips.items():
        if len(cells) > _MOST_SLIPS_IN_A_ROW:
            names = listing([abridged(name) for name, _ in cells], _MOST_SLIPS_IN_A_ROW)
            warnings[cells[0][0]] = (
                f"Row {number} makes up most of the variance of {names}. Check that it is right."
            )
            continue
        for name, value in cells:
            warnings[name] = (
                f"{value} in row {number} makes up most of the variance of {name}. "
                "Check that it is right."
            )
    return warnings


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

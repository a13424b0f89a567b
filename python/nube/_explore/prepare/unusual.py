"""Finds the few rows that lie so far out that they would bend the components."""

import numpy as np
import polars as pl

_MOST_SHARE = 0.005
_AT_LEAST = 3
_ROWS_FOR_ONE = 20
_TIMES_THE_OTHERS = 2
_LEAST_DEVIATIONS = 6


def _few(rows: int) -> int:
    """Return how many rows can be exceptions. More than that are a part of the table."""
    return min(max(_AT_LEAST, int(_MOST_SHARE * rows)), rows // _ROWS_FOR_ONE)


@np.errstate(over="ignore")
def far_rows(values: pl.DataFrame, scale: bool) -> np.ndarray:
    """Mark the rows whose numbers are twice as far from the centre as all but the farthest few."""
    few, squares, units = _few(values.height), np.zeros(values.height), [0.0]
    for column in values:
        if few and column.dtype.is_numeric():
            offsets, deviation = _offsets(column, few)
            units.append(1.0 if scale else deviation)
            squares += (offsets / (deviation if scale else 1.0)) ** 2
    others = np.partition(squares, -few - 1)[-few - 1]
    least = max(_TIMES_THE_OTHERS * others**0.5, _LEAST_DEVIATIONS * max(units))
    return np.asarray(squares**0.5 > least) & (others > 0)


@np.errstate(over="ignore")
def strangest_columns(numbers: pl.DataFrame, rows: np.ndarray) -> list[str | None]:
    """Return the column in which each of these rows is farthest out."""
    if not numbers.width:
        return [None] * len(rows)
    pairs = (_offsets(column, _few(numbers.height)) for column in numbers)
    departures = [abs(offsets[rows] / deviation) for offsets, deviation in pairs]
    return [numbers.columns[j] for j in np.argmax(departures, axis=0)]


def _offsets(column: pl.Series, few: int) -> tuple[np.ndarray, float]:
    """Centre and measure by the winsorised column, in which wild values cannot hide themselves."""
    values = column.to_numpy().astype(np.float64)
    is_gap = np.isnan(values)
    known = values[~is_gap]
    if len(known) <= 2 * few:
        return np.zeros(len(values)), 1.0
    low, high = np.partition(known, [few, -few - 1])[[few, -few - 1]]
    tame = known.clip(low, high) if low < high else known
    unit = abs(tame).max() or 1.0  # This keeps the squares in range.
    offsets = np.where(is_gap, 0, values - unit * np.mean(tame / unit))
    return offsets, float(unit * np.std(tame / unit)) or 1.0

"""Finds the rows that would bend the components, or take a cluster for themselves."""

import numpy as np
import polars as pl

_MOST_SHARE = 0.005
_AT_LEAST = 3
_ROWS_FOR_ONE = 20
_TIMES_THE_OTHERS = 2
_LEAST_DEVIATIONS = 6
_TINY = 0.05  # Of the average cluster.


def most_unusual(rows: int) -> int:
    """Return how many rows can be exceptions. More than that are a part of the table."""
    return min(max(_AT_LEAST, int(_MOST_SHARE * rows)), rows // _ROWS_FOR_ONE)


def far_rows(numbers: pl.DataFrame, rows: int, scale: bool) -> np.ndarray:
    """Mark the rows that are twice as far from the centre as all but the farthest few."""
    few, squares, units = most_unusual(rows), np.zeros(rows), []
    if not few or not numbers.width:
        return np.zeros(rows, bool)
    with np.errstate(over="ignore"):
        for column in numbers:
            offsets, deviation = _offsets(column, few)
            units.append(1.0 if scale else deviation)
            squares += (offsets / (deviation if scale else 1.0)) ** 2
        others = np.partition(squares, -few - 1)[-few - 1]
        least = max(_TIMES_THE_OTHERS * others**0.5, _LEAST_DEVIATIONS * max(units))
    return np.asarray(squares**0.5 > least) & (others > 0)


def in_tiny_clusters(labels: np.ndarray, k: int) -> np.ndarray:
    """Mark the rows of clusters that are a few exceptions, and far smaller than the others."""
    sizes = np.bincount(labels, minlength=k)
    return ((sizes <= most_unusual(len(labels))) & (sizes <= _TINY * len(labels) / k))[labels]


def strangest_columns(numbers: pl.DataFrame, rows: np.ndarray) -> list[str | None]:
    """Return the column in which each of these rows is farthest out."""
    if not numbers.width:
        return [None] * len(rows)
    few = most_unusual(numbers.height)
    with np.errstate(over="ignore"):
        pairs = (_offsets(column, few) for column in numbers)
        departures = [abs(offsets[rows] / deviation) for offsets, deviation in pairs]
    return [numbers.columns[j] for j in np.argmax(departures, axis=0)]


def _offsets(column: pl.Series, few: int) -> tuple[np.ndarray, float]:
    """Centre and measure by the winsorised column, in which wild values cannot hide themselves."""
    values = column.to_numpy().astype(np.float64)
    low, high = np.partition(values, [few, -few - 1])[[few, -few - 1]]
    tame = values.clip(low, high) if low < high else values
    unit = abs(tame).max() or 1.0  # Keeps the squares in range.
    return values - unit * np.mean(tame / unit), float(unit * np.std(tame / unit)) or 1.0

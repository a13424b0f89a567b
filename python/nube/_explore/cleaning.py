"""Drops weak columns and rows from the measurements, and fills the gaps that remain."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..selection import CorrelationFilter, MissingFilter, VarianceFilter
from .options import Options
from .suspects import suspect_value
from .table import Column, Table, present
from .._wording import count, listing

FEWEST_ROWS = 5
_MOST_CORRELATED_COLUMNS = 5_000


@dataclass
class Cleaned:
    """The measurements that go on to the analysis."""

    observed: pl.DataFrame  # The rows used, with their gaps.
    gaps: np.ndarray  # How many measurements each of the table's rows lacks.
    used: np.ndarray  # One flag for each of the table's rows.
    fills: np.ndarray
    means: np.ndarray
    deviations: np.ndarray


def clean(table: Table, columns: list[Column], options: Options) -> Cleaned:
    """Filter the measurements, and mark the columns that go as `left_out`."""
    by_name = {column.name: column for column in columns}
    values = _measurements(columns)
    any_value = count_gaps(values) < values.width
    _check_enough(int(any_value.sum()))
    for selector, flag in _filters(values.width, table, options):
        selector.fit(_rows(values, any_value))
        for name, reason in selector.dropped_.items():
            by_name[name].left_out = f"{reason} ({flag})"
        values = _measurements(columns)

    gaps = count_gaps(values)
    used = has_enough(gaps, values.width, options.max_row_gaps)
    _check_enough(int(used.sum()))
    observed = _rows(values, used)
    statistics = np.array([_statistics(column) for column in observed])
    medians, means, deviations = statistics.T.copy()
    for column, mean, deviation in zip(observed, means, deviations, strict=True):
        if warning := suspect_value(column, mean, deviation, table.row_numbers[used]):
            by_name[column.name].warnings.append(warning)
    fills = medians if options.fill == "median" else means
    return Cleaned(observed, gaps, used, fills, means, deviations)


def count_gaps(values: pl.DataFrame) -> np.ndarray:
    gaps = np.zeros(values.height, np.int32)
    for column in values:
        if column.has_nulls():
            gaps += column.is_null().to_numpy()
    return gaps


def has_enough(gaps: np.ndarray, width: int, max_row_gaps: float) -> np.ndarray:
    return (gaps < width) & (gaps / width <= max_row_gaps)


def filled(values: pl.DataFrame, fills: np.ndarray) -> pl.DataFrame:
    pairs = zip(values, fills.tolist(), strict=True)
    return pl.DataFrame([cells.fill_null(x) if cells.has_nulls() else cells for cells, x in pairs])


def _rows(values: pl.DataFrame, kept: np.ndarray) -> pl.DataFrame:
    return values if kept.all() else values.filter(kept)


def _measurements(columns: list[Column]) -> pl.DataFrame:
    kept = {column.name: column.numbers.values for column in columns if not column.left_out}
    if not kept:
        reasons = listing([f"{column.name} ({column.left_out})" for column in columns])
        raise ValueError(
            f"no column is left to measure: {reasons}. Name some with --columns, or if the table "
            "was misread, set --separator, --header-row or --sheet."
        )
    return pl.DataFrame(kept)


def _filters(
    width: int, table: Table, options: Options
) -> list[tuple[MissingFilter | VarianceFilter | CorrelationFilter, str]]:
    filters: list[tuple[MissingFilter | VarianceFilter | CorrelationFilter, str]] = [
        (MissingFilter(options.max_column_gaps), "--max-column-gaps"),
        (VarianceFilter(options.min_variance), "--min-variance"),
    ]
    if width > _MOST_CORRELATED_COLUMNS:
        table.notes.append(
            f"Did not look for correlated pairs among over {_MOST_CORRELATED_COLUMNS:,} columns."
        )
    elif options.max_correlation < 1:
        filters.append((CorrelationFilter(options.max_correlation), "--max-correlation"))
    return filters


def _check_enough(rows: int) -> None:
    if rows < FEWEST_ROWS:
        raise ValueError(
            f"the table has {count(rows, 'row')} with enough measurements (--max-row-gaps), "
            f"and exploring needs {FEWEST_ROWS}"
        )


def _statistics(column: pl.Series) -> np.ndarray:
    """Return the median, mean and deviation, which are 0 if the rows used have no value."""
    values = present(column).astype(np.float64)
    if not values.any():
        return np.zeros(3)
    unit = 2.0 ** (np.frexp(abs(values).max())[1] - 1)  # Keeps the squares in range.
    values /= unit
    return unit * np.array([np.median(values), values.mean(), values.std(ddof=len(values) > 1)])

"""Drops weak columns and rows from the measurements, and fills the gaps that remain."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from .._base.wording import count, listing
from ..selection import CorrelationFilter, MissingFilter, VarianceFilter
from .categories import fewest_rows
from .derived import banded_number, derived_columns
from .options import Options
from .skew import Logarithms, choose_logarithms
from .spelling import option
from .suspects import suspect_values
from .table import Column, Table, present, roles
from .unusual import far_rows

FEWEST_ROWS = 5
BANDS = "it only cuts into bands the values of"
_MOST_CORRELATED_COLUMNS = 5_000


@dataclass
class Cleaned:
    """The measurements that go on to the analysis."""

    observed: pl.DataFrame  # The rows used, with their gaps. Categories come after the numbers.
    gaps: np.ndarray  # How many measurements each of the table's rows lacks.
    used: np.ndarray  # One flag for each of the table's rows.
    fills: np.ndarray  # One for each column of numbers, as the next two have.
    means: np.ndarray
    deviations: np.ndarray
    logarithms: Logarithms


def clean(table: Table, columns: list[Column], options: Options) -> Cleaned:
    """Filter the measurements, and mark the columns that go as `left_out`."""
    by_name = {column.name: column for column in columns}
    values = _measurements(columns)
    any_value = count_gaps(values) < values.width
    _check_enough(int(any_value.sum()))
    for selector, argument in _filters(values.width, table, options):
        if (numbers := numbers_of(values)).width:
            selector.fit(numbers := rows_of(numbers, any_value))
            if isinstance(selector, CorrelationFilter) and selector.dropped_:
                selector = _without_far_rows(selector, numbers, options)
            for name, reason in selector.dropped_.items():
                by_name[name].left_out = f"{reason} ({option(argument)})"
            values = _measurements(columns)
    if (numbers := numbers_of(values)).width < values.width:
        numbers = rows_of(numbers, any_value)
        for cells in rows_of(values[:, numbers.width :], any_value):
            column = by_name[cells.name]
            # Bands that the user has named stay.
            sources = numbers[:, :0] if column.role == roles.CATEGORIES else numbers
            column.left_out = _fault_of_categories(cells, sources, options)
        values = _measurements(columns)

    gaps = count_gaps(values)
    used = has_enough(gaps, values.width, options.max_row_gaps)
    _check_enough(int(used.sum()))
    observed = rows_of(values, used)
    medians, means, deviations = statistics(numbers_of(observed))
    logarithms = choose_logarithms(table, numbers_of(observed), options)
    for name, derivation in derived_columns(observed).items():
        by_name[name].warnings.append(derivation)
    # A large amount no longer weighs much once its logarithm is taken.
    numbers = numbers_of(observed)
    spreads = np.where([name in logarithms.shifts for name in numbers.columns], np.inf, deviations)
    for name, warning in suspect_values(numbers, means, spreads, table.row_numbers[used]).items():
        by_name[name].warnings.append(warning)
    fills = medians if options.fill == "median" else means
    return Cleaned(observed, gaps, used, fills, means, deviations, logarithms)


def count_gaps(values: pl.DataFrame) -> np.ndarray:
    gaps = np.zeros(values.height, np.int32)
    for column in values:
        if column.has_nulls():
            gaps += column.is_null().to_numpy()
    return gaps


def has_enough(gaps: np.ndarray, width: int, max_row_gaps: float) -> np.ndarray:
    return (gaps < width) & (gaps / width <= max_row_gaps)


def filled(values: pl.DataFrame, fills: np.ndarray) -> pl.DataFrame:
    """Fill the numbers' gaps. Among categories, a gap is one more."""
    pairs = zip(numbers_of(values), fills.tolist(), strict=True)
    return values.with_columns(cells.fill_null(x) for cells, x in pairs if cells.has_nulls())


def rows_of(values: pl.DataFrame, kept: np.ndarray) -> pl.DataFrame:
    return values if kept.all() or not values.width else values.filter(kept)


def numbers_of(values: pl.DataFrame) -> pl.DataFrame:
    return values[:, : sum(dtype.is_numeric() for dtype in values.dtypes)]


def statistics(numbers: pl.DataFrame) -> np.ndarray:
    """Return the columns' medians, means and deviations, as three rows."""
    return np.array([_statistics(column) for column in numbers]).reshape(-1, 3).T.copy()


def _measurements(columns: list[Column]) -> pl.DataFrame:
    in_order = sorted(columns, key=lambda column: column.categories is not None)
    kept = {column.name: column.values for column in in_order if not column.left_out}
    if not kept:
        each = [f"{column.name} ({column.left_out})" for column in columns]
        reasons = listing(each) or "all are excluded"
        raise ValueError(
            f"no column is left to measure: {reasons}. Name some with {option('columns')}, or if "
            f"the table was misread, set {option('separator')}, {option('header_row')} or "
            f"{option('sheet')}."
        )
    return pl.DataFrame(kept)


def _fault_of_categories(cells: pl.Series, numbers: pl.DataFrame, options: Options) -> str | None:
    if cells.null_count() > options.max_column_gaps * len(cells):
        gaps = f"{cells.null_count():,} of {len(cells):,} values are missing"
        return f"{gaps}, more than {100 * options.max_column_gaps:g}% ({option('max_column_gaps')})"
    sizes = cells.drop_nulls().unique_counts()
    if len(sizes) < 2:
        return "every value is the same"
    if options.max_correlation < 1 and (source := banded_number(cells, numbers)):
        return f"{BANDS} {source} ({option('max_correlation', 1)} keeps it)"
    common = (sizes >= fewest_rows(len(cells))).sum()
    return (
        None if common > 1 else f"{'all but one' if common else 'all'} of its categories are rare"
    )


def _without_far_rows(
    selector: CorrelationFilter, numbers: pl.DataFrame, options: Options
) -> CorrelationFilter:
    """One far row, such as a total, makes any two columns look alike."""
    if options.keep_unusual:
        return selector
    far = far_rows(filled(numbers, statistics(numbers)[0]), numbers.height, scale=True)
    return selector.fit(numbers.filter(~far)) if far.any() else selector


def _filters(
    width: int, table: Table, options: Options
) -> list[tuple[MissingFilter | VarianceFilter | CorrelationFilter, str]]:
    filters: list[tuple[MissingFilter | VarianceFilter | CorrelationFilter, str]] = [
        (MissingFilter(options.max_column_gaps), "max_column_gaps"),
        (VarianceFilter(options.min_variance), "min_variance"),
    ]
    if width > _MOST_CORRELATED_COLUMNS:
        table.notes.append(
            f"Did not look for correlated pairs among over {_MOST_CORRELATED_COLUMNS:,} columns."
        )
    elif options.max_correlation < 1:
        filters.append((CorrelationFilter(options.max_correlation), "max_correlation"))
    return filters


def _check_enough(rows: int) -> None:
    if rows < FEWEST_ROWS:
        raise ValueError(
            f"the table has {count(rows, 'row')} with enough measurements "
            f"({option('max_row_gaps')}), and exploring needs {FEWEST_ROWS}"
        )


def _statistics(column: pl.Series) -> np.ndarray:
    """Return the median, mean and deviation, which are 0 if the rows used have no value."""
    values = present(column).astype(np.float64)
    if not values.any():
        return np.zeros(3)
    unit = 2.0 ** (np.frexp(abs(values).max())[1] - 1)  # Keeps the squares in range.
    values /= unit
    return unit * np.array([np.median(values), values.mean(), values.std(ddof=len(values) > 1)])

"""Which columns the report may hold, and their values as it gives them."""

import polars as pl

from ..._clusters.describe import naming
from ..pipeline import Analysis
from ..table import Column, is_yes_or_no, privacy, roles


def held(analysis: Analysis) -> list[Column]:
    """Return the columns that shape or describe the clusters, and those that were asked for."""
    return [column for column in analysis.columns if _is_held(column, analysis)]


def withheld(analysis: Analysis) -> list[Column]:
    return [column for column in analysis.columns if not _is_held(column, analysis)]


def is_summarised(column: Column, analysis: Analysis) -> bool:
    return _is_truth(column, analysis) or is_described(column, analysis)


def is_described(column: Column, analysis: Analysis) -> bool:
    if not column.left_out:
        return True
    if column is analysis.names or _is_truth(column, analysis):
        return False
    is_amounts = column.role in (None, roles.YEAR) and column.numbers.doubtful is None
    return column.categories is not None or is_amounts


def readable(column: Column) -> pl.Series:
    """Return the column's values, with 0 and 1 as no and yes, and rare categories as one."""
    numbers, categories = column.numbers.values, column.categories
    if not column.numbers.strays.size and numbers.min() == 0 and is_yes_or_no(numbers):
        return pl.Series(column.name, naming.NO_AND_YES).gather(numbers.cast(pl.UInt8))
    if categories is None or column.is_shown or not (rare := privacy.are_rare(categories)).any():
        return column.values
    return categories.cast(pl.String).set(rare, privacy.RARE)


def _is_held(column: Column, analysis: Analysis) -> bool:
    return column.is_shown or column is analysis.names or is_summarised(column, analysis)


def _is_truth(column: Column, analysis: Analysis) -> bool:
    return analysis.truth is not None and column.name == analysis.truth.name

"""A column's cells as text, as categories and as dates.

Workbooks and pandas can hold true numbers among text. Such a column is a struct of both, so that
the numbers are never read again from their text, where 1.234 could pass for a thousand and more.
"""

import datetime
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from ..plan import BLANK_MARKS

_GAPS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n")
_EXACT_BELOW = 2**53
_TIME_OF_DAY = r"[T ]+\d{1,2}:?\d\d(:?\d\d)?([.,]\d+)? ?([AaPp][Mm])? ?(Z|UTC|[+-]\d\d:?\d\d)?$"


def mixed(text: pl.Series, numbers: pl.Series) -> pl.Series:
    return pl.DataFrame({"text": text, "number": numbers}).to_struct(text.name)


def text_of(cells: pl.Series) -> pl.Series:
    text = cells.struct.field("text") if cells.dtype == pl.Struct else cells.cast(pl.String)
    return text.alias(cells.name)


def stored_numbers(cells: pl.Series) -> pl.Series | None:
    """Return the cells that came as numbers, with null for the others."""
    if cells.dtype == pl.Struct:
        return cells.struct.field("number")
    return cells.cast(pl.Float64) if cells.dtype.is_numeric() else None


def as_written(cells: pl.Series) -> pl.Series:
    return text_of(cells) if cells.dtype == pl.Struct else cells


def present(values: pl.Series) -> np.ndarray:
    """Return the numbers without the gaps."""
    return (values.drop_nulls() if values.has_nulls() else values).to_numpy()


def as_text(cells: pl.Series, gaps: Sequence[str] = ()) -> pl.Series:
    """Return trimmed text, with null for every spelling of a gap."""
    text = text_of(cells).str.strip_chars()
    spellings = [*_GAPS, *(word.lower() for word in gaps)]
    return text.set(text.str.to_lowercase().is_in(spellings).fill_null(False), None)


def as_categories(
    cells: pl.Series, gaps: Sequence[str] = (), blanks: Sequence[str] = BLANK_MARKS
) -> pl.Series:
    """Return text in which a code or a boolean reads the same, however its column was typed."""
    cells = text_of(cells)
    distinct = cells.unique()
    text = as_text(distinct, gaps).str.replace(r"^(-?\d+)[.,]0+$", "${1}")
    text = text.str.to_lowercase().zip_with(text.str.contains("(?i)^(true|false)$"), text)
    text = as_text(text, [*gaps, *blanks])
    levels = pl.Enum(text.drop_nulls().unique().sort())
    codes = cells.replace_strict(distinct, range(len(distinct)), return_dtype=pl.UInt32)
    return text.cast(levels).gather(codes).alias(cells.name)


def as_dates(cells: pl.Series, form: str | None) -> pl.Series:
    """Return the days. Text is read by a format, after any time of day has been taken off."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.cast(pl.Date)
    days = as_text(cells).str.replace(_TIME_OF_DAY, "").str.replace(r"^(\d+)\.\d+$", "${1}")
    times = days.str.to_datetime(form or "%Y-%m-%d", time_unit="ms", strict=False)
    return times.cast(pl.Date)


def is_vector(cell: object) -> bool:
    if isinstance(cell, np.ndarray):
        return cell.ndim == 1 and cell.dtype.kind in "biuf"
    return isinstance(cell, list | tuple) and all(
        isinstance(x, Real | Decimal | None) for x in cell
    )


def from_objects(cells: Sequence[Any]) -> pl.Series:
    """Return Python's objects as one column, of the narrowest type that loses nothing."""
    filled = [cell for cell in cells if cell is not None]
    samples = {type(cell): cell for cell in filled}.values()
    if filled and all(isinstance(cell, bool | np.bool_) for cell in samples):
        return pl.Series([None if x is None else bool(x) for x in cells], dtype=pl.Boolean)
    if filled and all(map(is_vector, filled)):
        is_narrow = all(getattr(x, "dtype", None) in (np.float16, np.float32) for x in filled)
        dtype = np.float32 if is_narrow else np.float64
        vectors = [None if cell is None else pl.Series(np.asarray(cell, dtype)) for cell in cells]
        return pl.Series(vectors, strict=False)
    text = pl.Series([None if cell is None else spelled(cell) for cell in cells], dtype=pl.String)
    if not any(map(_is_number, samples)):
        return text
    numbers = pl.Series([float(x) if _is_number(x) else None for x in cells], dtype=pl.Float64)
    return narrowed(mixed(text, numbers))


def spelled(cell: object) -> str:
    """Return a cell as text. A duration is an amount of seconds."""
    if isinstance(cell, datetime.timedelta):
        return f"{cell.total_seconds():.15g} s"
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_BELOW
    return str(cell).removesuffix(".0") if is_whole else str(cell)


def narrowed(cells: pl.Series) -> pl.Series:
    """Return a mixed column as plain numbers or plain text, if it holds nothing else."""
    if cells.dtype != pl.Struct:
        return cells
    text, numbers = text_of(cells), cells.struct.field("number").alias(cells.name)
    if numbers.count() < text.count():
        return cells if numbers.count() else text
    whole = text.cast(pl.Int64, strict=False)
    if whole.count() == text.count():
        return whole
    # Whole numbers too long for either type keep their digits as text.
    return text if text.str.contains(r"^\d+$").all() else numbers


def _is_number(cell: object) -> bool:
    is_real = isinstance(cell, Integral | Real | Decimal)
    return is_real and not isinstance(cell, bool | np.timedelta64)

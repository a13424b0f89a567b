"""Writes a table that a spreadsheet can open without running any of it."""

from pathlib import Path
from typing import IO

import polars as pl

from .table import unique_names

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_HARMLESS = r"^\s*[+-]?[0-9.,]*([eE][+-]?[0-9]+)?%?\s*$"


def write_csv(rows: pl.DataFrame, target: Path | IO[bytes]) -> None:
    """Write UTF-8 with commas. Text that would start a formula gets a leading apostrophe."""
    names = unique_names(_defused(pl.Series(rows.columns)))
    columns = (_defused(column).alias(name) for name, column in zip(names, rows, strict=True))
    pl.DataFrame(list(columns)).write_csv(target)


def _defused(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    risky = (text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(risky, text) if risky.any() else text

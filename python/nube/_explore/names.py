"""The column that says what each row is called."""

import polars as pl

from .options import Options
from .table import Column, Table, as_text, roles

_LEAST_DISTINCT = 0.9
_LONGEST = 60
_UNNAMED = ("column_1", "index", "Unnamed: 0")


def name_column(table: Table, columns: list[Column], options: Options) -> Column | None:
    """Return the one asked for, or else the table's own row names."""
    if options.names is None:
        return _first_to_suit(columns, options, [roles.ROW_NAMES])
    if options.names == "none" and not table.find("none"):
        return None
    name = table.require(options.names, "names")
    return next(column for column in columns if column.name == name)


def suggested_names(columns: list[Column], options: Options) -> Column | None:
    """Return the first column of short texts that differ, or else an identifier."""
    return _first_to_suit(columns, options, [roles.TEXT, roles.IDENTIFIER])


def _first_to_suit(columns: list[Column], options: Options, kinds: list[str]) -> Column | None:
    for wanted in kinds:
        for column in columns:
            is_free = column.left_out and column.categories is None
            if is_free and (column.role or "").startswith(wanted) and _tells_apart(column, options):
                return column
    return None


def row_names(column: Column, options: Options) -> pl.Series:
    """Return the names. A bare number says what it is, lest it pass for a row's."""
    text = as_text(column.cells, options.missing)
    if not column.numbers.strays.size:
        text = ("No." if column.name in _UNNAMED else column.name) + " " + text
    return text.alias(column.name)


def _tells_apart(column: Column, options: Options) -> bool:
    text = as_text(column.cells, options.missing).drop_nulls()
    is_short = (text.str.len_chars() <= _LONGEST).all()
    return is_short and text.n_unique() >= _LEAST_DISTINCT * len(column.cells)

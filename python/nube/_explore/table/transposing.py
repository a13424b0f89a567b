"""Turns a table that has its samples in columns."""

import numpy as np
import polars as pl

from ..._base.wording import count, listing
from ..options import ReadOptions
from ..spelling import option_name
from .header import HEAD_ROWS
from .numbers import read_numbers
from .table import Table, check_size, unique_names


def transposed(table: Table, options: ReadOptions) -> Table:
    """The first column names the new columns, and the header names the new rows."""
    cells = table.cells
    has_numbers = [
        column.name != table.index
        and read_numbers(column.head(HEAD_ROWS), options.missing, None).values.count() > 0
        for column in cells
    ]
    # Columns of words before the first sample say what each row measures.
    labels = cells.columns[: has_numbers.index(True) if any(has_numbers) else 1]
    samples = cells[:, len(labels) :]
    if not samples.width:
        raise ValueError(
            f"{option_name('transpose')} needs a column for each sample, after the names"
        )
    check_size(samples.width, samples.height + 1)
    names = unique_names(cells[:, 0] if labels else [None] * cells.height)
    (index,) = unique_names(["sample"], names)

    is_numeric = all(dtype.is_numeric() for dtype in samples.dtypes)
    turned = (samples if is_numeric else samples.cast(pl.String)).transpose(column_names=names)
    typed = None
    if not is_numeric and (table.typed or any(dtype.is_numeric() for dtype in samples.dtypes)):
        numbers = pl.DataFrame([_typed(column, table) for column in samples])
        typed = {c.name: c for c in numbers.transpose(column_names=names) if c.count()}
    notes = [*table.notes, f"Took {count(samples.width, 'column')} for the rows, on request."]
    if labels[1:]:
        notes.append(f"Skipped {listing(labels[1:])}: words, and not samples.")
    return Table(
        turned.insert_column(0, pl.Series(index, samples.columns)),
        np.arange(1, samples.width + 1),
        table.file_name,
        notes,
        table.separator,
        index,
        typed,
        table.warnings,
        is_transposed=True,
    )


def _typed(column: pl.Series, table: Table) -> pl.Series:
    """Return the cells that came as numbers, whose text must not be read again."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64)
    typed = table.typed_in(column)
    return pl.Series(column.name, [None] * len(column), pl.Float64) if typed is None else typed

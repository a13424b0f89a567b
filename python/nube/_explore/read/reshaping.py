"""Spreads vectors into columns, and turns a table that has its samples in columns."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..._base.wording import count, listing
from ..options import option_name
from ..plan import SHORTEST_EMBEDDING, places
from .cells import as_text, mixed, narrowed, stored_numbers, text_of
from .frames import as_printed, holds_vectors
from .numbers import parse
from .table import Table, check_size, unique_names

_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
# As JSON, NumPy and PostgreSQL write them. "[15,25]" is more likely a band than a vector.
_WRITTEN_VECTOR = rf"^[\[{{(]\s*{_NUMBER}((\s*,\s*|\s+){_NUMBER})+\s*[\]}})]$"
_FIRST_ROWS = 100


def with_vectors_spread(table: Table) -> Table:
    """Give each place in vectors of one length, such as embeddings, a column of its own."""
    columns, lengths = {}, {}
    for cells in table.cells:
        columns[cells.name] = cells
        if (vectors := _vectors(cells)) is not None:
            found = vectors.list.len().drop_nulls().unique()
            names = places(cells.name, found.max() or 0)  # type: ignore[arg-type]
            if (found > 0).sum() == 1 and not {*names} & {*table.cells.columns}:
                columns[cells.name], lengths[cells.name] = vectors, len(names)
            elif cells.dtype != pl.String:
                columns[cells.name] = as_printed(cells)
                table.notes.append(f"The lists in {cells.name} are empty or differ in length.")
    check_size(table.cells.height, len(columns) + sum(lengths.values()) - len(lengths))
    spread = [
        cells.list.get(j, null_on_oob=True).alias(place) if name in lengths else cells
        for name, cells in columns.items()
        for j, place in enumerate(places(name, lengths.get(name)))
    ]
    whole = {name: table.cells[name] for name, n in lengths.items() if n >= SHORTEST_EMBEDDING}
    return replace(table, cells=pl.DataFrame(spread), vectors=lengths, embeddings=whole)


def _vectors(cells: pl.Series) -> pl.Series | None:
    if holds_vectors(cells.dtype):
        return cells.arr.to_list() if isinstance(cells.dtype, pl.Array) else cells
    if cells.dtype != pl.String:
        return None
    first = cells.drop_nulls().head(_FIRST_ROWS).str.strip_chars()
    if not first.str.contains(_WRITTEN_VECTOR).any():
        return None
    length = first.str.count_matches(_NUMBER).max()
    if length == 2 and not first.str.contains(".", literal=True).any():
        return None
    check_size(len(cells), length)  # type: ignore[arg-type]
    text = as_text(cells, ["[]", "none"])
    if not text.str.contains(_WRITTEN_VECTOR).all():
        return None
    return text.str.extract_all(_NUMBER).cast(pl.List(pl.Float64))


def transposed(table: Table) -> Table:
    """The first column names the new columns, and the header names the new rows."""
    cells = table.cells
    has_numbers = [
        column.name not in table.index and bool(parse(column.head(_FIRST_ROWS)).is_number.any())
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
    names = unique_names(text_of(cells[:, 0]) if labels else [None] * cells.height)
    (index,) = unique_names(["sample"], names)
    notes = [*table.notes, f"Took {count(samples.width, 'column')} for the rows, on request."]
    if labels[1:]:
        notes.append(f"Skipped {listing(labels[1:])}: words, and not samples.")
    turned = _turned(samples, names).insert_column(0, pl.Series(index, samples.columns))
    numbers = np.arange(1, samples.width + 1)
    return Table(turned, numbers, table.file_name, notes, table.cautions, [index])


def _turned(samples: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    if all(dtype.is_numeric() for dtype in samples.dtypes):
        return samples.transpose(column_names=names)
    text = pl.DataFrame([*map(text_of, samples)]).transpose(column_names=names)
    stored = [stored_numbers(column) for column in samples]
    if all(numbers is None for numbers in stored):
        return text
    none = pl.Series([None] * samples.height, dtype=pl.Float64)
    numbers = pl.DataFrame({str(j): none if x is None else x for j, x in enumerate(stored)})
    pairs = zip(text, numbers.transpose(), strict=True)
    return pl.DataFrame([narrowed(mixed(*pair)) for pair in pairs])

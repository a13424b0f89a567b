"""Spreads vectors into columns, and turns a table that has its samples in columns."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..._base.wording import count, listing, row_listing
from ..options import option_name
from ..plan import SHORTEST_EMBEDDING, places
from .cells import as_text, mixed, narrowed, stored_numbers, text_of
from .frames import as_printed, holds_vectors
from .numbers import parse
from .table import Caution, Table, check_size, unique_names

_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
# As JSON, NumPy and PostgreSQL write them. "[15,25]" is more likely a band than a vector.
_WRITTEN_VECTOR = rf"^[\[{{(]\s*{_NUMBER}((\s*,\s*|\s+){_NUMBER})+\s*[\]}})]$"
_FIRST_ROWS = 100


def with_vectors_spread(table: Table) -> Table:
    """Give each place in vectors of one length, such as embeddings, a column of its own."""
    columns, lengths = {}, {}
    for cells in table.cells:
        columns[cells.name] = cells
        if (vectors := _vectors(cells)) is None:
            continue
        if (length := _length(vectors)) and _has_room(cells.name, length, table):
            columns[cells.name], lengths[cells.name] = _even(vectors, length, table), length
        elif cells.dtype != pl.String:
            columns[cells.name] = as_printed(cells)
            fault = "have columns of their own" if length else "are empty or differ in length"
            table.notes.append(f"The lists in {cells.name} {fault}.")
    check_size(table.cells.height, len(columns) + sum(lengths.values()) - len(lengths))
    spread = [
        cells.list.get(j, null_on_oob=True).alias(place) if name in lengths else cells
        for name, cells in columns.items()
        for j, place in enumerate(places(name, lengths.get(name)))
    ]
    whole = {name: table.cells[name] for name, n in lengths.items() if n >= SHORTEST_EMBEDDING}
    return replace(table, cells=pl.DataFrame(spread), vectors=lengths, embeddings=whole)


def _length(vectors: pl.Series) -> int | None:
    """Return the length that all have, or that most have if they are an embedding."""
    lengths = vectors.list.len().drop_nulls().to_numpy()
    if not len(lengths := lengths[lengths > 0]):
        return None
    share = np.mean(lengths == (usual := int(np.median(lengths))))
    is_embedding = usual >= SHORTEST_EMBEDDING and vectors.dtype.inner.is_float()  # type: ignore[attr-defined]
    return usual if share == 1 or (is_embedding and share > 0.5) else None


def _has_room(name: str, length: int, table: Table) -> bool:
    """Say whether the names of a vector's places are free."""
    taken = sorted({*places(name, length)} & {*table.cells.columns})
    if 0 < len(taken) < length and length >= SHORTEST_EMBEDDING:
        raise ValueError(
            f"{taken[0]!r} is the name of a column, and also of a place in the vectors of "
            f"{name!r}. Rename one of the two columns."
        )
    return not taken


def _even(vectors: pl.Series, length: int, table: Table) -> pl.Series:
    """Make a gap of each vector that has another length."""
    lengths = vectors.list.len().fill_null(0)
    if not (is_odd := ~lengths.is_in([0, length])).any():
        return vectors
    text = (
        f"The vectors of {vectors.name} have {length:,} numbers, but not in "
        f"{row_listing(table.row_numbers[is_odd].tolist())}, starting with one of "
        f"{lengths.filter(is_odd)[0]:,}. Those count as gaps."
    )
    table.cautions.append(Caution(text))
    return pl.select(pl.when(~is_odd).then(vectors)).to_series()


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

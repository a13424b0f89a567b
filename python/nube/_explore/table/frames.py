"""Reads data frames and arrays. Their cells keep their types."""

import sys
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from .table import MOST_ROWS, Table, check_size, unique_names

_SAMPLED_VECTORS = 100


def is_pandas(source: Any) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def from_array(array: np.ndarray) -> Table:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"the array must be numbers in rows and columns; got {array.ndim}-D {array.dtype}"
        )
    check_size(*array.shape)
    values = np.array(np.ma.getdata(array), _plain_type(array.dtype), order="F")
    columns = [pl.Series(column) for column in values.T]
    if np.ma.is_masked(array):
        gaps = np.ma.getmaskarray(array).T
        columns = [_with_gaps(column, gap) for column, gap in zip(columns, gaps, strict=True)]
    return _from_columns(columns)


def from_polars(frame: pl.LazyFrame) -> Table:
    rows = frame.head(MOST_ROWS + 1).select(pl.len()).collect().item()
    schema = frame.collect_schema()
    check_size(rows, sum(_places(frame, name, dtype) for name, dtype in schema.items()))
    return _from_columns(frame.collect().get_columns())


def from_pandas(frame: Any) -> Table:
    check_size(*frame.shape)
    named = list(frame.items())
    check_size(len(frame), sum(_pandas_places(column) for _, column in named))
    has_labels = frame.index.name is not None or frame.index.dtype.kind != "i"
    if has_labels:
        (name,) = unique_names([frame.index.name or "index"], map(str, frame.columns))
        named.insert(0, (name, frame.index.to_flat_index().to_series()))
    table = _from_columns([_from_pandas_column(column).alias(str(name)) for name, column in named])
    table.index = table.cells.columns[0] if has_labels else None
    return table


def _plain_type(dtype: np.dtype) -> np.dtype:
    """Return the nearest type that polars has."""
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return dtype.newbyteorder("=")


def _with_gaps(column: pl.Series, gaps: np.ndarray) -> pl.Series:
    return column.scatter(np.flatnonzero(gaps), None) if gaps.any() else column


def _holds_vectors(dtype: pl.DataType) -> bool:
    is_list = isinstance(dtype, pl.List | pl.Array)
    return is_list and (dtype.inner.is_numeric() or dtype.inner == pl.Boolean)  # type: ignore[attr-defined]


def _places(frame: pl.LazyFrame, name: str, dtype: pl.DataType) -> int:
    """Return how many columns this one will become, judged by its type or its first cells."""
    if not _holds_vectors(dtype):
        return 1
    if isinstance(dtype, pl.Array):
        return dtype.size
    first = frame.select(pl.selectors.by_name(name)).head(_SAMPLED_VECTORS).collect().to_series()
    return first.list.len().min() or 1  # type: ignore[return-value]


def _is_vector(cell: object) -> bool:
    if isinstance(cell, np.ndarray):
        return cell.ndim == 1 and cell.dtype.kind in "biuf"
    return isinstance(cell, list | tuple) and all(
        isinstance(x, float | Real | Decimal | None) for x in cell
    )


def _is_number(cell: object) -> bool:
    return isinstance(cell, float | Real | Decimal) and not isinstance(cell, bool | np.timedelta64)


def _pandas_places(column: Any) -> int:
    first = column.dropna().head(_SAMPLED_VECTORS) if column.dtype.kind == "O" else []
    return min((len(cell) if _is_vector(cell) else 1 for cell in first), default=1)


def _from_pandas_column(column: Any) -> pl.Series:
    """Convert through NumPy, because `polars.from_pandas` needs pyarrow and refuses mixed types."""
    gaps = column.isna().to_numpy()
    if column.dtype.kind in "biuf":
        # Before pandas 2.2, a nullable column gives objects unless it is told its type.
        dtype = _plain_type(getattr(column.dtype, "numpy_dtype", column.head(0).to_numpy().dtype))
        filler = np.nan if dtype.kind == "f" else dtype.type(0)
        cells = pl.Series(column.to_numpy(dtype, na_value=filler))
        return cells if dtype.kind == "f" else _with_gaps(cells, gaps)
    objects = [None if gap else cell for cell, gap in zip(column.astype(object), gaps, strict=True)]
    return pl.Series(objects, dtype=pl.Object)


def _from_objects(cells: list[Any]) -> tuple[pl.Series, pl.Series | None]:
    """Return Python's objects as one column, and the numbers too if they stand among text."""
    filled = [cell for cell in cells if cell is not None]
    samples = {type(cell): cell for cell in filled}.values()
    if all(isinstance(cell, bool | np.bool_) for cell in samples):
        return pl.Series([None if x is None else bool(x) for x in cells], dtype=pl.Boolean), None
    if all(map(_is_vector, filled)):
        is_narrow = all(getattr(x, "dtype", None) in (np.float16, np.float32) for x in filled)
        dtype = np.float32 if is_narrow else np.float64
        vectors = [None if cell is None else pl.Series(np.asarray(cell, dtype)) for cell in cells]
        return pl.Series(vectors, strict=False), None
    numbers = None
    if any(map(_is_number, samples)):
        numbers = pl.Series([float(x) if _is_number(x) else None for x in cells], dtype=pl.Float64)
        if all(isinstance(cell, float | np.floating) for cell in samples):
            return numbers, None
    text = pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    if all(isinstance(cell, Integral) for cell in samples):
        whole = text.cast(pl.Int64, strict=False)
        if whole.count() == len(filled):
            return whole, None
    return text, numbers


def _spread(column: pl.Series) -> list[pl.Series]:
    """Return a column for each place in vectors of one length, such as embeddings; else none."""
    vectors = column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
    lengths = vectors.list.len().drop_nulls().unique()
    lengths = lengths.filter(lengths > 0)  # An empty list is a gap.
    if len(lengths) != 1:
        return []
    check_size(len(column), lengths[0])
    places = range(lengths[0])
    return [vectors.list.get(j, null_on_oob=True).alias(f"{column.name}_{j + 1}") for j in places]


def _from_columns(given: Sequence[pl.Series]) -> Table:
    columns: list[pl.Series] = []
    typed, warnings = {}, []
    for column in given:
        if column.dtype == pl.Object:
            cells, numbers = _from_objects(column.to_list())
            column = cells.alias(column.name)
            if numbers is not None:
                typed[len(columns)] = numbers
        if _holds_vectors(column.dtype):
            if parts := _spread(column):
                columns += parts
                continue
            warnings.append(f"{column.name} was left out: its lists are empty or differ in length.")
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            text = [None if cell is None else str(cell) for cell in column.to_list()]
            column = pl.Series(column.name, text, pl.String)
        columns.append(column)
    names = unique_names(column.name for column in columns)
    frame = pl.DataFrame([column.alias(name) for name, column in zip(names, columns, strict=True)])
    check_size(*frame.shape)
    return Table(
        frame,
        np.arange(1, frame.height + 1),
        typed={names[place]: numbers for place, numbers in typed.items()},
        warnings=tuple(warnings),
    )

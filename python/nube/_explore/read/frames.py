"""Reads data frames, arrays and their files. Their cells keep their types."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .cells import from_objects, is_vector
from .table import MOST_ROWS, Table, check_size, unique_names

_SAMPLED_VECTORS = 100
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"


class _PandasFrame(Protocol):
    @property
    def iloc(self) -> Any: ...
    @property
    def columns(self) -> Any: ...


Pandas = TypeVar("Pandas", bound=_PandasFrame)
# The tables whose rows come back as a polars frame.
Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | NDArray[Any]


def is_pandas(source: Any) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def from_frame(source: Any) -> Table:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return _from_polars(source.lazy())
    if is_pandas(source):
        return _from_pandas(source)
    if isinstance(source, np.ndarray):
        return _from_array(source)
    raise TypeError(
        "the table must be a path, a pandas or polars DataFrame, or a 2-D NumPy array; "
        f"got {type(source).__name__}"
    )


def from_npy(path: Path) -> Table:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise ValueError(f"cannot read {path.name} as an array of numbers: {error}") from error
    return _from_array(array)


def from_parquet(path: Path) -> Table:
    """The columns in which pandas has stored its index label the rows."""
    with _any_time_zone():
        frame = pl.scan_parquet(path, glob=False)
        names = frame.collect_schema().names()
        with path.open("rb") as file:
            about = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}"))
        table = _from_polars(frame)
    for name in about.get("index_columns", []):
        if name in names and name in table.cells.columns:
            if name.startswith("__index_level_"):
                (renamed,) = unique_names(["index"], table.cells.columns)
                table.cells, name = table.cells.rename({name: renamed}), renamed
            table.index.append(name)
    return table


@contextmanager
def _any_time_zone() -> Iterator[None]:
    """polars panics at an offset such as +05:30, unless this variable tells it not to."""
    is_set = _ANY_ZONE in os.environ
    os.environ.setdefault(_ANY_ZONE, "1")
    try:
        yield
    finally:
        if not is_set:
            os.environ.pop(_ANY_ZONE, None)


def _from_array(array: np.ndarray) -> Table:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"the array must be numbers in rows and columns; got {array.ndim}-D {array.dtype}"
        )
    check_size(*array.shape)
    values = np.array(np.ma.getdata(array), _plain_type(array.dtype), order="F")
    columns = [pl.Series(column) for column in values.T]
    if np.ma.is_masked(array):
        columns = list(map(_with_gaps, columns, np.ma.getmaskarray(array).T))
    return _from_columns(columns)


def _from_polars(frame: pl.LazyFrame) -> Table:
    rows = frame.head(MOST_ROWS + 1).select(pl.len()).collect().item()
    schema = frame.collect_schema()
    check_size(rows, sum(_places(frame, name, dtype) for name, dtype in schema.items()))
    return _from_columns(frame.collect().get_columns())


def _from_pandas(frame: Any) -> Table:
    check_size(*frame.shape)
    joined = (" - ".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in frame.columns)
    named = [(name, column) for name, (_, column) in zip(joined, frame.items(), strict=True)]
    check_size(len(frame), sum(_pandas_places(column) for _, column in named))
    has_labels = frame.index.name is not None or frame.index.dtype.kind != "i"
    if has_labels:
        (name,) = unique_names([frame.index.name or "index"], (name for name, _ in named))
        named.insert(0, (name, frame.index.to_flat_index().to_series()))
    table = _from_columns([_from_pandas_column(column).alias(name) for name, column in named])
    table.index = table.cells.columns[:has_labels]
    for name, (_, column) in zip(table.cells.columns, named, strict=True):
        if getattr(column.dtype, "ordered", False):
            table.orders[name] = [*map(str, column.dtype.categories)]
    return table


def _plain_type(dtype: np.dtype) -> np.dtype:
    """Return the nearest type that polars has."""
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return dtype.newbyteorder("=")


def _with_gaps(column: pl.Series, gaps: np.ndarray) -> pl.Series:
    return column.scatter(np.flatnonzero(gaps), None) if gaps.any() else column


def holds_vectors(dtype: Any) -> bool:
    is_list = isinstance(dtype, pl.List | pl.Array)
    return is_list and (dtype.inner.is_numeric() or dtype.inner == pl.Boolean)


def _places(frame: pl.LazyFrame, name: str, dtype: Any) -> int:
    """Return how many columns this one will become, judged by its type or its first cells."""
    dtype = dtype.ext_storage() if isinstance(dtype, pl.BaseExtension) else dtype
    if not holds_vectors(dtype):
        return 1
    if isinstance(dtype, pl.Array):
        return dtype.size
    first = frame.select(pl.selectors.by_name(name)).head(_SAMPLED_VECTORS).collect().to_series()
    return min(filter(None, _plain(first).list.len()), default=1)


def _pandas_places(column: Any) -> int:
    first = column.dropna().head(_SAMPLED_VECTORS) if column.dtype.kind == "O" else []
    return min((len(cell) if is_vector(cell) else 1 for cell in first), default=1)


def _from_pandas_column(column: Any) -> pl.Series:
    """Convert through NumPy, because `polars.from_pandas` needs pyarrow and refuses mixed types."""
    gaps = column.isna().to_numpy()
    if column.dtype.kind in "biuf":
        # Before pandas 2.2, a nullable column gives objects unless it is told its type.
        dtype = _plain_type(getattr(column.dtype, "numpy_dtype", column.head(0).to_numpy().dtype))
        filler = np.nan if dtype.kind == "f" else dtype.type(0)
        cells = pl.Series(column.to_numpy(dtype, na_value=filler))
        return cells if dtype.kind == "f" else _with_gaps(cells, gaps)
    objects = column.astype(object).tolist()
    return from_objects([None if gap else cell for cell, gap in zip(objects, gaps, strict=True)])


def _plain(column: pl.Series) -> pl.Series:
    """Return a column of a type that the later steps know, and that CSV can hold."""
    dtype: Any = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        stored = column.ext.storage()
        # pandas counts its periods from 1970, and that count is no measurement.
        is_period = dtype.ext_name() == "pandas.period"
        return "period " + stored.cast(pl.String) if is_period else _plain(stored)
    if dtype == pl.Object:
        return from_objects(column.to_list())
    if dtype == pl.Float16:
        return column.cast(pl.Float32)
    if dtype == pl.Duration:
        return (column.dt.total_microseconds() / 1e6).cast(pl.String).str.strip_suffix(".0") + " s"
    if dtype == pl.Datetime and (dtype.time_zone or "").startswith(("+", "-")):
        return column.to_physical().cast(pl.Datetime(dtype.time_unit, "UTC"))
    is_mixed = dtype == pl.Struct({"text": pl.String, "number": pl.Float64})
    if dtype == pl.Binary or (dtype.is_nested() and not is_mixed and not holds_vectors(dtype)):
        return as_printed(column)
    return column


def as_printed(column: pl.Series) -> pl.Series:
    return pl.Series(column.name, [x if x is None else str(x) for x in column.to_list()], pl.String)


def _from_columns(given: Sequence[pl.Series]) -> Table:
    names = unique_names(column.name for column in given)
    frame = pl.DataFrame([_plain(x).alias(name) for name, x in zip(names, given, strict=True)])
    return Table(frame, np.arange(1, frame.height + 1))

"""Reads a table of numbers and categories, a column at a time."""

from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from narwhals.dependencies import is_pandas_series, is_polars_series
from numpy.typing import NDArray
from scipy import sparse

from .._base.runtime import interruptible
from .._base.types import Integer
from .._kernels import Doubles
from .frames import column_at, is_frame, is_numeric, is_temporal
from .matrix import as_matrix, column_names
from .nulls import is_missing, with_true_nulls

Columns: TypeAlias = Iterable[str | Integer] | str | None
"""Columns by name or position, or a mask."""


class Categories(NamedTuple):
    """A column's sorted categories as text, with None last if any is missing, and row codes."""

    levels: list[str | None]
    codes: NDArray[np.int32]


class MixedTable:
    """A pandas or polars data frame, or anything that NumPy reads as rows and columns."""

    def __init__(self, X: Any) -> None:
        if sparse.issparse(X):
            raise TypeError("X is sparse, but a table of numbers and categories must be dense")
        self.source: Any = X if is_frame(X) else _as_array(X)
        self.rows, width = self.source.shape
        if not self.rows or not width:
            as_matrix(np.empty(self.source.shape))  # Raises scikit-learn's error for no data.
        self.names = column_names(X) or [f"x{j}" for j in range(width)]

    def positions(self, columns: Columns, argument: str) -> list[int]:
        """Return where the columns that an argument lists are."""
        given: list[Any]
        given = [] if columns is None else [columns] if isinstance(columns, str) else list(columns)
        if len(given) == len(self.names) and all(isinstance(x, bool | np.bool_) for x in given):
            return np.flatnonzero(given).tolist()
        known: dict[Any, int] = {name: j for j, name in enumerate(self.names)}
        known |= {j: j for j in range(len(self.names))}
        for column in given:
            if isinstance(column, bool) or column not in known:
                raise ValueError(f"{argument} lists {column!r}, which is not a column of X")
        return [known[column] for column in given]

    def categorical(self, named: Columns) -> NDArray[np.bool_]:
        """Return which columns are categories: those named, and those that are not numbers."""
        flags = np.array([not _holds_numbers(self._cells(j)) for j in range(len(self.names))])
        flags[self.positions(named, "categorical_features")] = True
        return flags

    def numbers(self, column: int) -> Doubles:
        """Return a column as float64, with NaN for a gap."""
        cells, name = with_true_nulls(self._cells(column)), self.names[column]
        try:
            if is_pandas_series(cells):
                cells = cells.to_numpy(np.float64, na_value=np.nan)
            elif is_polars_series(cells):
                cells = (
                    cells.cast(float).to_numpy() if cells.dtype.is_numeric() else cells.to_list()
                )
            elif cells.dtype == object:
                cells = [None if is_missing(cell) else cell for cell in cells]
            values = np.asarray(cells, np.float64)
        except ValueError as error:
            raise ValueError(f"column {name!r} of X must hold numbers: {error}") from None
        if (infinite := np.isinf(values)).any():
            raise ValueError(f"X contains infinity in row {infinite.argmax()}, column {name!r}")
        return values

    def categories(self, column: int) -> Categories:
        distinct, codes = _factorised(with_true_nulls(self._cells(column)))
        labels = [_label(value) for value in distinct]
        levels: list[str | None] = [*sorted({x for x in labels if x is not None}, key=_order)]
        levels += [None] * (None in labels)
        places = {level: place for place, level in enumerate(levels)}
        return Categories(levels, np.array([places[label] for label in labels], np.int32)[codes])

    def read(self, categorical: NDArray[np.bool_]) -> Iterator[Doubles | Categories]:
        for column, flag in enumerate(categorical):
            yield self.categories(column) if flag else self.numbers(column)

    def _cells(self, column: int) -> Any:
        cells = column_at(self.source, column)
        if is_temporal(cells.dtype):
            raise TypeError(
                f"column {self.names[column]!r} of X holds dates or durations. Convert it to a "
                "number, such as days, or to text."
            )
        return cells


def _as_array(X: Any) -> NDArray[Any]:
    # Left to guess a list's type, NumPy turns the numbers beside text into text.
    array = np.asarray(with_true_nulls(X), dtype=None if hasattr(X, "__array__") else object)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if array.ndim != 2:
        raise ValueError(
            f"X must have rows and columns; got shape {array.shape}. Reshape your data if it is "
            "one row or one column."
        )
    return np.where(X.mask, np.array(None), array) if np.ma.is_masked(X) else array


def _holds_numbers(cells: Any) -> bool:
    if not is_polars_series(cells) and cells.dtype == object:
        return not any(isinstance(cell, str | bytes | bool | np.bool_) for cell in cells)
    return is_numeric(cells.dtype)


def _factorised(cells: Any) -> tuple[list[Any], NDArray[np.integer[Any]]]:
    """Return the distinct values, missing ones included, and each row's index into them."""
    if is_pandas_series(cells):
        codes, distinct = cells.factorize(use_na_sentinel=False)
        return list(distinct), codes
    if is_polars_series(cells):
        distinct = cells.unique()
        return distinct.to_list(), cells.replace_strict(distinct, range(len(distinct))).to_numpy()
    if cells.dtype != object:
        distinct, codes = interruptible(np.unique, cells, return_inverse=True)
        return distinct.tolist(), codes
    places: dict[Any, int] = {}
    codes = np.fromiter((places.setdefault(cell, len(places)) for cell in cells), np.int32)
    return list(places), codes


def _label(value: Any) -> str | None:
    """Return a category as text. 1.0 gives "1", since a NaN turns integer codes into floats."""
    if is_missing(value):
        return None
    is_float = isinstance(value, Real) and not isinstance(value, Integral)
    return str(int(value) if is_float and float(value).is_integer() else value)


def _order(label: str) -> tuple[int, int, str]:
    """Sort whole numbers by value, and before other text."""
    return (0, len(label), label) if label.isdecimal() else (1, 0, label)

"""Reads a table of numbers and categories, a column at a time."""

import sys
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ._input import as_matrix, column_names
from ._kernels import Doubles
from ._runtime import interruptible
from ._types import Integer
from ._vectors import is_decimal, with_true_nulls

Columns: TypeAlias = Iterable[str | Integer] | str | None
"""Columns by name or position, or a mask."""


class Categories(NamedTuple):
    """A column's categories as text, in order and with None last for a gap, and each row's."""

    levels: list[str | None]
    codes: NDArray[np.int32]


class MixedTable:
    """A pandas or polars data frame, or anything that NumPy reads as rows and columns."""

    def __init__(self, X: Any) -> None:
        if sparse.issparse(X):
            raise TypeError("X is sparse, but a table of numbers and categories must be dense")
        self.source: Any = X if _library(X, "DataFrame") else _as_array(X)
        self.rows, width = self.source.shape
        if not self.rows or not width:
            as_matrix(np.empty(self.source.shape))  # Raises in scikit-learn's words.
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
            if _library(cells, "Series") == "pandas":
                cells = cells.to_numpy(np.float64, na_value=np.nan)
            elif _library(cells, "Series") == "polars":
                cells = (
                    cells.cast(float).to_numpy() if cells.dtype.is_numeric() else cells.to_list()
                )
            elif cells.dtype == object:
                cells = [None if _is_gap(cell) else cell for cell in cells]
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
        library = _library(self.source, "DataFrame")
        cells = self.source.iloc[:, column] if library == "pandas" else self.source[:, column]
        if cells.dtype.is_temporal() if library == "polars" else cells.dtype.kind in "mM":
            raise TypeError(
                f"column {self.names[column]!r} of X holds dates or durations. Convert it to a "
                "number, such as days, or to text."
            )
        return cells


def _library(value: Any, kind: str) -> str | None:
    loaded = (name for name in ("pandas", "polars") if sys.modules.get(name))
    return next((x for x in loaded if isinstance(value, getattr(sys.modules[x], kind))), None)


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
    if _library(cells, "Series") == "polars":
        return bool(cells.dtype.is_numeric())
    if cells.dtype == object:
        return not any(isinstance(cell, str | bytes | bool | np.bool_) for cell in cells)
    return cells.dtype.kind in "iuf" or is_decimal(cells.dtype)


def _factorised(cells: Any) -> tuple[list[Any], NDArray[np.integer[Any]]]:
    """Return the distinct cells, gaps among them, and each row's place among those."""
    if _library(cells, "Series") == "pandas":
        codes, distinct = cells.factorize(use_na_sentinel=False)
        return list(distinct), codes
    if _library(cells, "Series") == "polars":
        distinct = cells.unique()
        return distinct.to_list(), cells.replace_strict(distinct, range(len(distinct))).to_numpy()
    if cells.dtype != object:
        distinct, codes = interruptible(np.unique, cells, return_inverse=True)
        return distinct.tolist(), codes
    places: dict[Any, int] = {}
    codes = np.fromiter((places.setdefault(cell, len(places)) for cell in cells), np.int32)
    return list(places), codes


def _is_gap(cell: Any) -> bool:
    # NaN differs from itself, and pandas' NA answers with NA.
    same = cell == cell
    return cell is None or not (same is True or same is np.True_)


def _label(value: Any) -> str | None:
    """Spell a code the same whether a gap has made its column one of floats or not."""
    if _is_gap(value):
        return None
    is_float = isinstance(value, Real) and not isinstance(value, Integral)
    return str(int(value) if is_float and float(value).is_integer() else value)


def _order(label: str) -> tuple[int, int, str]:
    """Put whole numbers first, by size."""
    return (0, len(label), label) if label.isdecimal() else (1, 0, label)

"""The steps that make rows comparable. They are the same for training rows and for new ones."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from .coding import numbers_of
from .directions import Reduction

_DEVIATIONS_KEPT = 1e9  # Wilder values are clipped, so that one row cannot overflow the rest.
_BLOCK_CELLS = 4_000_000


# The names of these fields are in saved models. A new one needs a default that changes nothing.
@dataclass(eq=False, repr=False, kw_only=True)
class Steps:
    columns: list[str]  # The numbers, and then the categories.
    max_row_gaps: float
    # Each array has an item for each column of numbers.
    fills: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    deviations: np.ndarray
    categories: dict[str, list[str]] | None = None
    logarithms: dict[str, float] | None = None
    spreads: np.ndarray | None = None  # The deviations after any logarithms.
    multipliers: np.ndarray | None = None  # These weight a table that has only numbers.
    # For each column, its average or commonest value in each of some small groups of alike rows.
    donors: dict[str, list[float | str | None]] | None = None
    # For each column of words or vectors, how it becomes the directions that are among `columns`.
    reductions: dict[str, Reduction] | None = None


def count_gaps(values: pl.DataFrame) -> np.ndarray:
    gaps = np.zeros(values.height, np.int32)
    for column in values:
        if column.has_nulls():
            gaps += column.is_null().to_numpy()
    return gaps


def has_enough(gaps: np.ndarray, width: int, max_row_gaps: float) -> np.ndarray:
    return (gaps < width) & (gaps / width <= max_row_gaps)


def logarithm(values: np.ndarray, shift: float) -> np.ndarray:
    """Return log(1 + x / shift), mirrored so that a refund in a new row has a value too."""
    return np.sign(values) * np.log1p(abs(values) / shift)


def with_logarithms(X: pl.DataFrame, shifts: Mapping[str, float] | None) -> pl.DataFrame:
    return X.with_columns(
        pl.Series(name, logarithm(X[name].to_numpy(), shift), nan_to_null=True)
        for name, shift in (shifts or {}).items()
    )


def filled(values: pl.DataFrame, steps: Steps) -> pl.DataFrame:
    """Fill the gaps from donors if there are any. A number that is still missing takes `fills`."""
    if steps.donors and any(column.has_nulls() for column in values):
        open_ones = [x.name for x in values if x.has_nulls() and not x.dtype.is_numeric()]
        values = values.cast(dict.fromkeys(open_ones, pl.String))
        size = _BLOCK_CELLS // max(values.width, 64)
        values = pl.concat([_from_donors(x, steps) for x in values.iter_slices(size)], rechunk=True)
    pairs = zip(numbers_of(values), steps.fills.tolist(), strict=True)
    return values.with_columns(cells.fill_null(x) for cells, x in pairs if cells.has_nulls())


def _from_donors(values: pl.DataFrame, steps: Steps) -> pl.DataFrame:
    """Give each gap the value of the nearest donor that has one, by the cells that the row has.

    One value for all gaps, such as the median, would put them where no real row may be, and they
    would make a cluster there. A donor's values are those of real rows.
    """
    if not len(rows := np.flatnonzero(count_gaps(values))):
        return values
    kinds = {x.name: pl.Float64 if x.dtype.is_numeric() else pl.String for x in values}
    donors, changed = pl.DataFrame(steps.donors, kinds), []
    distances = _distances(values[rows], donors, steps)
    for column in values:
        offered = donors[column.name].is_not_null().to_numpy()
        if column.has_nulls() and offered.any():
            is_gap = column.gather(rows).is_null().to_numpy()
            nearest = np.where(offered, distances[is_gap], np.inf).argmin(axis=1)
            given = donors[column.name].gather(nearest).cast(column.dtype)
            changed.append(column.clone().scatter(rows[is_gap], given))
    return values.with_columns(changed)


def _distances(rows: pl.DataFrame, donors: pl.DataFrame, steps: Steps) -> np.ndarray:
    """Return squared distances in deviations. Two different categories count as 2."""
    distances, width = np.zeros((rows.height, donors.height)), len(steps.fills)
    if width:
        middle = pl.DataFrame([steps.fills.tolist()], rows.columns[:width], orient="row")
        x, y, centre = (
            with_logarithms(part[:, :width].cast(pl.Float64), steps.logarithms).to_numpy()
            for part in (rows, donors, middle)
        )
        with np.errstate(over="ignore"):
            x, y = (np.clip((part - centre) / steps.spreads, -1e3, 1e3) for part in (x, y))
        y = np.nan_to_num(y)
        distances += ~np.isnan(x) @ (y**2).T - 2 * np.nan_to_num(x) @ y.T
    for column in rows[:, width:]:
        theirs, text = donors[column.name], column.cast(pl.String)
        for level in theirs.drop_nulls().unique():
            same = np.ix_(*((x == level).fill_null(False).to_numpy() for x in (text, theirs)))
            distances[same] -= 2
    return distances


def comparable(X: pl.DataFrame, steps: Steps, is_float32: bool) -> pl.DataFrame:
    """Return filled rows as the components take them."""
    dtype, reach = pl.Float32 if is_float32 else pl.Float64, _DEVIATIONS_KEPT * steps.deviations
    bounds = zip(numbers_of(X), steps.lowest - reach, steps.highest + reach, strict=True)
    tamed = (
        (cells if low <= cells.min() <= cells.max() <= high else cells.cast(float).clip(low, high))  # type: ignore[operator]
        for cells, low, high in bounds
    )
    X = with_logarithms(X.with_columns(cells.cast(dtype) for cells in tamed), steps.logarithms)
    if steps.multipliers is None:
        return X
    return pl.DataFrame([cells * x for cells, x in zip(X, steps.multipliers.tolist(), strict=True)])

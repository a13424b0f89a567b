"""Numbers and categories in one space, in which each column counts alike (Pagès 2004)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ... import _kernels
from ..._base.rounding import constant_columns
from ..._base.runtime import Run
from ..._data.mixed import Categories
from ..._kernels import Doubles, Matrix


@dataclass(frozen=True, eq=False)
class Coding:
    """A numeric column is standardised, and each category that is not rare gets an indicator."""

    levels: list[list[str | None] | None]  # For each column; None if it holds numbers.
    means: Doubles  # For each coded column. An indicator's is its category's share.
    scales: Doubles  # What a centred number, or an indicator, is divided by.

    @classmethod
    def of(cls, columns: Iterable[Doubles | Categories], fewest: float, run: Run) -> Coding:
        """Learn the coding. A category needs `fewest` rows to get an indicator."""
        levels: list[list[str | None] | None] = []
        means, scales = [], []
        for column in columns:
            if isinstance(column, Categories):
                counts, rows = np.bincount(column.codes), len(column.codes)
                kept = np.flatnonzero(counts >= fewest)
                levels.append([column.levels[code] for code in kept])
                means.append(counts[kept] / rows)
                # The divisor is n - 1, as in a numeric column's standard deviation.
                scales.append(np.sqrt(counts[kept] / max(rows - 1, 1)))
            else:
                found = _kernels.column_statistics(column[:, None], None, run)
                is_constant = (found.counts < 2) | constant_columns(found, column.dtype)
                levels.append(None)
                means.append(np.where(found.counts > 0, found.means, 0))
                deviations = found.spreads / np.sqrt(max(len(column) - 1, 1))
                scales.append(np.where(is_constant, np.inf, deviations))
        return cls(levels, np.concatenate(means), np.concatenate(scales))

    @property
    def categorical(self) -> NDArray[np.bool_]:
        return np.array([levels is not None for levels in self.levels])

    @property
    def owners(self) -> NDArray[np.intp]:
        """The column behind each coded column."""
        widths = [1 if levels is None else len(levels) for levels in self.levels]
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def rank(self) -> int:
        """How many directions the coded rows can vary in. A full set of indicators loses one."""
        shares = np.bincount(self.owners, self.means * self.categorical[self.owners])
        return int(np.isfinite(self.scales).sum() - (shares > 1 - 1e-12).sum())

    def names(self, columns: Sequence[str]) -> list[str]:
        return [
            name if levels is None else f"{name}={'(missing)' if level is None else level}"
            for name, levels in zip(columns, self.levels, strict=True)
            for level in ([None] if levels is None else levels)
        ]

    def apply(self, columns: Iterable[Doubles | Categories], rows: int) -> Matrix:
        """Return the coded rows. They are sparse if any column is categorical."""
        width, starts = len(self.levels), np.searchsorted(self.owners, range(len(self.levels)))
        is_sparse = self.categorical.any()
        index = np.int32 if max(rows * width, len(self.means)) < 2**31 else np.int64
        values = np.empty((rows, width))
        places = np.empty((rows if is_sparse else 0, width), index)
        for j, (column, start) in enumerate(zip(columns, starts, strict=True)):
            if isinstance(column, Categories):
                known = {level: start + i for i, level in enumerate(self.levels[j] or ())}
                found = np.array([known.get(level, -1) for level in column.levels])
                places[:, j] = np.maximum(found, 0)[column.codes]
                values[:, j] = (1 / np.append(self.scales, np.inf)[found])[column.codes]
            else:
                places[:, j] = start
                standard = (column - self.means[start]) / self.scales[start]
                values[:, j] = np.where(np.isnan(column), 0, standard)
        if not is_sparse:
            return values
        parts = values.ravel(), places.ravel(), np.arange(rows + 1, dtype=index) * width
        coded = sparse.csr_array(parts, shape=(rows, max(len(self.means), 1)))
        coded.eliminate_zeros()  # Rare and unseen categories.
        return coded

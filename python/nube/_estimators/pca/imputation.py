"""Fills gaps by regularised iterative PCA (Josse and Husson 2012)."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from ... import _kernels
from ..._base.runtime import Run
from ..._data.matrix import result_type
from ..._kernels import Doubles, Matrix
from .solve import Request, solve_rows
from .spectrum import Spectrum

_MOST_STEPS = 1000
_TOLERANCE = 1e-7  # The root mean square change of the gaps, in standard deviations.
_BLOCK_CELLS = 2**21
# Keeps a row's equations solvable when the components leave no noise.
_MOST_SHRINKAGE = 1 - 1e-12


@dataclass(frozen=True, eq=False)
class Imputer:
    """Fills a gap from the row's reconstruction, with each score shrunk by its share of noise."""

    means: Doubles
    scales: Doubles
    axes: Doubles
    shrinkage: Doubles

    @classmethod
    def of(cls, spectrum: Spectrum, rank: int) -> Imputer:
        """Take `rank` components. The spectrum has one more, which bounds the noise."""
        rows, columns, shares = spectrum.sample.rows, len(spectrum.means), spectrum.shares
        kept = shares[:rank]
        freedom = max((rows - 1 - rank) * (columns - rank), 1)
        noise = max(1 - kept.sum(), 0) * rows * columns / min(columns, rows - 1) / freedom
        signal = 1 - min(noise, shares[rank]) / np.where(kept > 0, kept, np.inf)
        shrinkage = np.clip(signal * (kept > 0), 0, _MOST_SHRINKAGE)
        return cls(spectrum.means, spectrum.scales, spectrum.axes[:rank], shrinkage)

    def rebuilt(self, X: Doubles, run: Run) -> Doubles:
        scores = _kernels.project(X, self.means, self.axes / self.scales, run)
        back = self.axes * self.shrinkage[:, None] * self.scales
        return np.asarray(_kernels.reconstruct(scores, self.means, back, run))

    def filled(self, X: Matrix, run: Run) -> Matrix:
        """Return X if it has no gaps, or a copy in which each gap equals its own reconstruction."""
        if not has_gaps(X):
            return X
        result = np.array(X, result_type(X))
        gaps = np.isnan(result)
        np.copyto(result, self.means, where=gaps, casting="same_kind")
        rank, counts = len(self.axes), gaps.sum(axis=1)
        if not rank:
            return result
        loadings = self.axes * np.sqrt(self.shrinkage)[:, None]
        known = _kernels.project(result, self.means, loadings / self.scales, run)
        # Rows with equally many gaps are solved together.
        for count in np.unique(counts[counts > 0]):
            alike = np.flatnonzero(counts == count)
            size = max(_BLOCK_CELLS // max(rank * (rank + count), X.shape[1]), 1)
            for rows in np.split(alike, range(size, len(alike), size)):
                columns = np.nonzero(gaps[rows])[1].reshape(-1, count)
                lost = loadings.T[columns]
                scores = np.linalg.solve(
                    np.eye(rank) - lost.transpose(0, 2, 1) @ lost, known[rows, :, None]
                )
                values = self.means[columns] + (lost @ scores)[..., 0] * self.scales[columns]
                result[rows[:, None], columns] = values
        return result


def has_gaps(X: Matrix) -> bool:
    if not sparse.issparse(X):
        return bool(np.isnan(X.min()))
    if np.isnan(X.data).any():
        raise ValueError("X is sparse and contains NaN, but missing='impute' fills only dense X")
    return False


def fit_imputer(
    X: Matrix, weights: Doubles | None, request: Request, names: Sequence[str], run: Run
) -> Imputer:
    """Alternate between finding the components and filling the gaps from them."""
    if not has_gaps(X):
        rank = _rank(X, weights, request, run)
        return Imputer.of(_spectrum(X, weights, request, rank + 1, run), rank)
    table = np.array(X, np.float64)
    rows, columns = np.nonzero(np.isnan(table))
    present = _kernels.column_statistics(table, weights, run)
    if not present.counts.all():
        raise ValueError(f"column {names[int(present.counts.argmin())]!r} of X has no values")
    table[rows, columns] = np.nan_to_num(present.means, posinf=0, neginf=0)[columns]
    rank = _rank(table, weights, request, run)
    for _ in range(_MOST_STEPS):
        spectrum = _spectrum(table, weights, request, rank + 1, run)
        imputer = Imputer.of(spectrum, rank)
        if not rank:
            return imputer
        values = imputer.rebuilt(table, run)[rows, columns]
        units = np.where(spectrum.varying, spectrum.column_deviations, np.inf)[columns]
        step = (values - table[rows, columns]) / units
        table[rows, columns] = values
        if np.mean(step**2) <= _TOLERANCE**2:
            return imputer
    message = f"the filled gaps have not settled in {_MOST_STEPS} steps; keep fewer components"
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return imputer


def _rank(X: Matrix, weights: Doubles | None, request: Request, run: Run) -> int:
    """Return the rank for imputing. It is below full rank, at which no filling would change."""
    wanted = request.n_components
    if wanted is not None and not isinstance(wanted, Integral):
        wanted = _spectrum(X, weights, request, wanted, run).count
    rows = X.shape[0] if weights is None else np.count_nonzero(weights)
    most = max(min(rows - 2, X.shape[1] - 1), 0)
    if wanted is None or not 0 <= int(wanted) <= most:
        wanted = _spectrum(X, weights, request, "kaiser", run).count
    return int(min(wanted, most))


def _spectrum(
    X: Matrix, weights: Doubles | None, request: Request, wanted: object, run: Run
) -> Spectrum:
    return solve_rows(X, weights, replace(request, n_components=wanted), run)[0]

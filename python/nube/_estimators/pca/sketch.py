"""The truncated update, for tables too wide for their moments to be kept."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ... import _kernels
from ..._base.rounding import is_constant
from ..._base.runtime import Run
from ..._data.matrix import as_matrix
from ..._kernels import Doubles, Matrix, PcaOptions
from .spectrum import Sample, Spectrum


@dataclass(frozen=True, eq=False)
class Sketch:
    """What is carried from one batch to the next."""

    weight: float
    means: Doubles
    deviations: Doubles  # Of the columns.
    loadings: Doubles  # The leading ones, in X's units.

    def is_truncated(self, rows: int) -> bool:
        """Whether the `rows` so far may vary in directions that are not carried."""
        return len(self.loadings) < min(rows - 1, len(self.means)) and bool(self.loadings[-1].any())


def updated(
    sketch: Sketch | None,
    X: Matrix,
    weights: Doubles | None,
    options: PcaOptions,
    rows: int,
    dtype: np.dtype,
    run: Run,
) -> tuple[Sketch, Spectrum]:
    """Return the sketch with a batch added, and its components. `rows` counts all so far."""
    weight = Sample.of(X, weights).weight
    if sketch is None:
        found = _kernels.pca_fit(X, weights, options, run)
    else:
        _kernels.check_finite(X, run)
        weight, means, deviations = _merged_columns(sketch, X, weights, run)
        stack, stack_weights = _stacked(sketch, X, weights)
        if options.scale:
            # Scale by the exact deviations, since the stack lacks the variance that was truncated.
            constant = is_constant(means, deviations * np.sqrt(1 - 1 / weight), dtype)
            deviations[constant] = 0
            stack = stack @ sparse.diags(1 / np.where(constant, np.inf, deviations))
        unscaled = replace(options, scale=False)
        found = _kernels.pca_fit(as_matrix(stack), stack_weights, unscaled, run)
        found = replace(found, means=means, column_deviations=deviations)
    spectrum = Spectrum.of(Sample(weight, rows, dtype), options.scale, found)
    loadings = spectrum.axes * spectrum.deviations[:, None]
    if options.scale:
        loadings *= spectrum.scales
    return Sketch(weight, found.means, found.column_deviations, loadings), spectrum


def _merged_columns(
    sketch: Sketch, X: Matrix, weights: Doubles | None, run: Run
) -> tuple[float, Doubles, Doubles]:
    """Return the exact weight, means and deviations of all the rows."""
    earlier, means, deviations = sketch.weight, sketch.means, sketch.deviations
    batch = _kernels.column_statistics(X, weights, run)
    added, gaps = float(batch.counts[0]), batch.means - means
    weight = earlier + added
    between = gaps * np.sqrt(earlier * added / weight)
    parts = [deviations * np.sqrt(earlier - 1), batch.spreads, between]
    return weight, means + gaps * (added / weight), np.hypot.reduce(parts) / np.sqrt(weight - 1)


def _stacked(sketch: Sketch, X: Matrix, weights: Doubles | None) -> tuple[Matrix, Doubles]:
    """Stack X under a few weighted rows with the earlier rows' means and leading covariance."""
    weight, means, loadings = sketch.weight, sketch.means, sketch.loadings
    used = np.flatnonzero((means != 0) | (sketch.deviations > 0))
    if sparse.issparse(X):
        means, loadings = means[used], loadings[:, used]
    steps = loadings * np.sqrt(len(loadings) * (1 - 1 / weight))
    stand_ins = np.vstack([means + steps, means - steps])
    shares = np.full(len(stand_ins), weight / len(stand_ins))
    stack_weights = np.concatenate([shares, np.ones(X.shape[0]) if weights is None else weights])
    if sparse.issparse(X):
        narrow = sparse.csr_array(stand_ins)
        parts = narrow.data, used[narrow.indices], narrow.indptr
        wide = sparse.csr_array(parts, shape=(len(stand_ins), X.shape[1]))
        return sparse.vstack([wide, X], format="csr"), stack_weights
    return np.vstack([stand_ins, X]), stack_weights

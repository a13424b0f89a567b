"""The truncated update, for tables too wide for their moments to be kept."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from scipy import sparse

from .. import _nube
from .._input import Matrix, as_matrix
from .pca_spectrum import Sample, Spectrum, column_scales

if TYPE_CHECKING:
    from .._nube import Doubles, PcaOptions
    from .._runtime import Run

Sketch: TypeAlias = "tuple[float, Doubles, Doubles, Doubles]"
"""Total weight, means, the columns' deviations, and the leading loadings in X's units."""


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
        found = _nube.pca_fit(X, weights, options, run)
        means, deviations = found[:2]
    else:
        _nube.check_finite(X, run)
        weight, means, deviations = _merged_columns(sketch, X, weights, run)
        stack, stack_weights = _stacked(sketch, X, weights)
        if options["scale"]:
            # The stack lacks the variance that was cut off, so its own scales would be too small.
            stack = stack @ sparse.diags(1 / column_scales(deviations, True))
        unscaled: PcaOptions = {**options, "scale": False}
        found = _nube.pca_fit(as_matrix(stack), stack_weights, unscaled, run)
    spectrum = Spectrum(
        Sample(weight, rows, dtype), options["scale"], means, deviations, *found[2:]
    )
    loadings = spectrum.axes * spectrum.deviations[:, None] * spectrum.scales
    return (weight, means, deviations, loadings), spectrum


def _merged_columns(
    sketch: Sketch, X: Matrix, weights: Doubles | None, run: Run
) -> tuple[float, Doubles, Doubles]:
    """Return the exact weight, means and deviations of all the rows."""
    earlier, means, deviations, _ = sketch
    counts, _, _, batch_means, spreads = _nube.column_statistics(X, weights, run)
    added, gaps = float(counts[0]), batch_means - means
    weight = earlier + added
    parts = [deviations * np.sqrt(earlier - 1), spreads, gaps * np.sqrt(earlier * added / weight)]
    return weight, means + gaps * (added / weight), np.hypot.reduce(parts) / np.sqrt(weight - 1)


def _stacked(sketch: Sketch, X: Matrix, weights: Doubles | None) -> tuple[Matrix, Doubles]:
    """Put above X a few weighted rows that have the earlier rows' means and leading variance."""
    weight, means, _, loadings = sketch
    steps = loadings * np.sqrt(len(loadings) * (1 - 1 / weight))
    stand_ins = np.vstack([means + steps, means - steps])
    shares = np.full(len(stand_ins), weight / len(stand_ins))
    stack_weights = np.concatenate([shares, np.ones(X.shape[0]) if weights is None else weights])
    if sparse.issparse(X):
        return sparse.vstack([sparse.csr_array(stand_ins), X], format="csr"), stack_weights
    return np.vstack([stand_ins, X]), stack_weights

"""Finds the columns that are constant but for rounding, such as a total of shares."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .._kernels import ColumnStatistics, Doubles, Moments

# A column is constant if its standard deviation is at most this many epsilons times its mean.
# src/pca/standard.rs has the same threshold.
_ROUNDING_EPSILONS = 4


def is_constant(means: Doubles, deviations: Doubles, dtype: np.dtype) -> NDArray[np.bool_]:
    """Return which columns vary no more than rounding to `dtype` could make them."""
    return deviations <= _ROUNDING_EPSILONS * float(np.finfo(dtype).eps) * np.abs(means)


def constant_columns(columns: ColumnStatistics, dtype: np.dtype) -> NDArray[np.bool_]:
    deviations = columns.spreads / np.sqrt(np.maximum(columns.counts, 1))
    return is_constant(columns.means, deviations, dtype)


def without_rounding(moments: Moments, dtype: np.dtype) -> Moments:
    """Return the moments with zero scatter for each column that is constant but for rounding."""
    squares = np.maximum(moments.scatter.diagonal(), 0)
    deviations = np.sqrt(squares / moments.weight) / moments.scales
    noisy = is_constant(moments.means, deviations, dtype) & (squares > 0)
    if not noisy.any():
        return moments
    return replace(moments, scatter=np.where(noisy | noisy[:, None], 0.0, moments.scatter))

"""Reads a sparse matrix that holds every distance but those of zero."""

from typing import Any

import numpy as np

from .._kernels import Floats

# Copies of a row agree on their distances to within this share of the largest.
_ROUNDING = 1e-6


def every_distance(X: Any) -> Floats:
    """Return a square CSR matrix as an array, or raise if it is only a graph of neighbours.

    An absent distance can be zero only if its two rows are equally far from all the others.
    """
    rows, stored = X.shape[0], np.diff(X.indptr)
    # Find each row's first absent column. Indices are sorted, so before it index equals position.
    in_place = X.indices == np.arange(X.nnz) - np.repeat(X.indptr[:-1], stored)
    first_gaps = np.diff(np.concatenate([[0], np.cumsum(in_place)])[X.indptr])
    twins = np.where(first_gaps < rows, first_gaps, np.arange(rows))
    # Duplicate rows have the same first absent column, and may lack only each other's distances.
    too_few = rows - stored > np.bincount(twins)[twins]
    if too_few.any() or abs(X - X[twins]).max() > _ROUNDING * abs(X).max():
        raise ValueError(
            "a silhouette needs every distance, but the sparse precomputed X leaves out some "
            "that cannot be zero. Pass dense distances, or the rows themselves."
        )
    return np.asarray(X.toarray())

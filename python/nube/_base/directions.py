"""Scales centres and samples to unit length, for the cosine metric. The kernels scale X itself."""

from typing import Any

import numpy as np
from scipy import sparse


def unit_rows(X: Any) -> Any:
    """Return a copy of a dense or CSR matrix with its rows at length one. A row of zeros stays."""
    if not sparse.issparse(X):
        lengths = np.hypot.reduce(X, axis=1, dtype=np.float64, initial=0)
        return (X / np.where(lengths > 0, lengths, 1)[:, None]).astype(X.dtype, order="C")
    rows, lengths = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr)), np.zeros(X.shape[0])
    np.hypot.at(lengths, rows, X.data)
    scaled = X.copy()
    scaled.data /= np.where(lengths > 0, lengths, 1)[rows]
    return scaled

"""A weighted graph that the caller gives as the affinities."""

import numpy as np
from scipy import sparse

from ... import _kernels
from ..._base.runtime import Run
from ..._data.matrix import check_square
from ..._kernels import Matrix


def fitted_weights(X: Matrix, run: Run) -> sparse.csr_array:
    """Return the graph without self-loops, with weights that add up to the number of rows."""
    check_square(X, "affinities")
    edges = _edges(X, run)
    edges.data[edges.indices == _sources(edges)] = 0
    edges.eliminate_zeros()
    rows = edges.shape[0]
    lonely = np.flatnonzero(np.diff(edges.indptr) + np.bincount(edges.indices, minlength=rows) == 0)
    if len(lonely):
        more = f", nor have {len(lonely) - 1} more" if len(lonely) > 1 else ""
        raise ValueError(
            f"row {lonely[0]} of the graph X has no edge to another row{more}. Nothing would hold "
            "an isolated row on the map: drop its row and column"
        )
    edges.data /= edges.data.max()
    edges.data *= rows / edges.data.sum()
    return edges


def as_distances(X: Matrix, run: Run) -> sparse.csr_array:
    """Turn new rows' weights into positive distances d, such that each is c * exp(-d**2)."""
    edges = _edges(X, run)
    logs = np.log(edges.data)
    heaviest = np.full(edges.shape[0], -np.inf)
    np.maximum.at(heaviest, _sources(edges), logs)
    edges.data = np.sqrt(1 + heaviest[_sources(edges)] - logs)
    return edges


def _edges(X: Matrix, run: Run) -> sparse.csr_array:
    """Return a copy of the weights that are above zero."""
    _kernels.check_finite(X, run)
    edges = sparse.csr_array(X, dtype=np.float64, copy=True)
    if (negative := edges.data < 0).any():
        at = negative.argmax()
        raise ValueError(
            f"Negative values in data: the graph X has the weight {edges.data[at]:g} from row "
            f"{_sources(edges)[at]} to row {edges.indices[at]}, and affinities cannot be negative"
        )
    edges.eliminate_zeros()
    return edges


def _sources(edges: sparse.csr_array) -> _kernels.Integers:
    return np.repeat(np.arange(edges.shape[0]), np.diff(edges.indptr))

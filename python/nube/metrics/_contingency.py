"""The table that counts the rows of each class in each cluster."""

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse import coo_array, csr_array, csr_matrix
from sklearn.utils import check_array

from .. import _kernels
from .._base.arguments import check_number
from .._base.runtime import Run, interruptible
from .._base.types import Number
from .._data.matrix import csr_class
from .._data.nulls import with_true_nulls
from ._labels import Encoded, encode

_MOST_ROWS = 2**53


def cross_tabulate(
    labels_true: ArrayLike, labels_pred: ArrayLike, run: Run
) -> tuple[Encoded, Encoded, _kernels.Cells]:
    """Encode the classes and the clusters of the same rows, and count the rows of each pair."""
    classes = encode(labels_true, run, "labels_true")
    clusters = encode(labels_pred, run, "labels_pred")
    if len(classes.codes) != len(clusters.codes):
        raise ValueError(
            "labels_true and labels_pred have inconsistent lengths: "
            f"{len(classes.codes)} and {len(clusters.codes)}"
        )
    return classes, clusters, _kernels.contingency(classes.codes, clusters.codes, run)


def cells_of(contingency: Any) -> _kernels.Cells:
    """Return the cells above zero of a user's dense or sparse table."""
    contingency = with_true_nulls(contingency)
    table = check_array(contingency, accept_sparse=True, dtype=np.float64, input_name="contingency")
    cells = coo_array(table, copy=True)
    interruptible(coo_array.sum_duplicates, cells)
    cells.eliminate_zeros()
    if (cells.data < 0).any() or (cells.data % 1).any() or cells.data.sum() > _MOST_ROWS:
        raise ValueError("contingency must hold counts of rows: whole numbers from 0 to 2**53")
    return _kernels.Cells(
        cells.row.astype(np.uint32), cells.col.astype(np.uint32), cells.data.astype(np.int64)
    )


@overload
def contingency_matrix(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    eps: Number | None = ...,
    sparse: Literal[False] = ...,
    dtype: DTypeLike = ...,
) -> NDArray[Any]: ...
@overload
def contingency_matrix(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    eps: None = ...,
    sparse: Literal[True],
    dtype: DTypeLike = ...,
) -> csr_array | csr_matrix: ...
@overload
def contingency_matrix(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    eps: Number | None = ...,
    sparse: bool,
    dtype: DTypeLike = ...,
) -> Any: ...
def contingency_matrix(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    eps: Number | None = None,
    sparse: bool = False,
    dtype: DTypeLike = np.int64,
) -> Any:
    """Count the rows of each class in each cluster.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    eps : float, optional
        Added to every cell of a dense table.
    sparse : bool, default=False
        Return CSR, which holds only the cells above zero.
    dtype : dtype, default=numpy.int64
        The type of the counts.

    Returns
    -------
    ndarray or CSR matrix of shape (n_classes, n_clusters)
        Classes and clusters are in ascending order of their labels.
    """
    if eps is not None and sparse:
        raise ValueError("eps would fill every cell, so it cannot be set with sparse=True")
    classes, clusters, cells = cross_tabulate(labels_true, labels_pred, Run())
    rows, columns, counts = cells.first, cells.second, cells.counts
    stored = counts.astype(dtype)
    if (stored != counts).any():
        raise ValueError(f"dtype {stored.dtype} cannot hold counts of up to {counts.max()}")
    table = csr_class()((stored, (rows, columns)), shape=(len(classes.names), len(clusters.names)))
    if sparse:
        return table
    return table.toarray() if eps is None else table.toarray() + check_number("eps", eps)

"""Neighbours that the caller lists, as `precomputed_knn`."""

from typing import Any

import numpy as np

from ..._base.runtime import interruptible
from ..._kernels import Neighbours


def is_given(lists: Any) -> bool:
    if lists is None:
        return False
    if not isinstance(lists, tuple | list) or len(lists) not in (2, 3):
        raise ValueError("precomputed_knn must be a tuple of the indices and the distances")
    return lists[0] is not None or lists[1] is not None


def listed_neighbours(lists: Any, rows: int, count: int) -> Neighbours:
    """Return up to `count` of each row's nearest other rows."""
    indices, distances = np.asarray(lists[0]), np.array(lists[1], dtype=np.float64)
    if indices.ndim != 2 or indices.shape != distances.shape or len(indices) != rows:
        raise ValueError(
            f"precomputed_knn has indices of shape {indices.shape} and distances of shape "
            f"{distances.shape}, but both must be (n_samples = {rows}, n_neighbors)"
        )
    if indices.dtype.kind not in "iu":
        raise ValueError(f"precomputed_knn's indices come first, as integers; got {indices.dtype}")
    _refuse(((indices < -1) | (indices >= rows)).any(axis=1), "an index that is no row of X")
    # A row need not come first in its own list: a copy of it may.
    distances[(indices == -1) | (indices == np.arange(rows)[:, None])] = np.inf
    _refuse(~(distances >= 0).all(axis=1), "a distance that is negative or NaN")
    _refuse(np.isinf(distances).all(axis=1), "no other row")
    order = interruptible(np.argsort, distances, kind="stable")
    order = order[:, : min(count, max(1, order.shape[1] - 1))]
    indices, distances = (np.take_along_axis(part, order, 1) for part in (indices, distances))
    # The weights do not depend on a row's unit, and this one fits in float32.
    units = distances.max(axis=1, keepdims=True, where=np.isfinite(distances), initial=0)
    distances /= np.where(units > 0, units, 1)
    return Neighbours(
        np.ascontiguousarray(indices.clip(min=0), np.uint32),
        np.ascontiguousarray(distances, np.float32),
    )


def _refuse(is_wrong: Any, what: str) -> None:
    if is_wrong.any():
        raise ValueError(f"row {is_wrong.argmax()} of precomputed_knn lists {what}")

"""The rows that stand for a cluster: FactoMineR's paragons."""

import numpy as np
from numpy.typing import NDArray

from ... import _kernels
from ..._base.runtime import Run, interruptible
from ..._kernels import Matrix


def typical_rows(
    points: Matrix, clusters: NDArray[np.intp], k: int, count: int, run: Run
) -> list[list[int]]:
    """Return the positions of each cluster's rows that are nearest its mean."""
    with run:
        _kernels.check_finite(points, run)
    found = []
    for cluster in range(k):
        rows = np.flatnonzero(clusters == cluster)
        members = points[rows]
        mean = _kernels.column_statistics(members, None, run).means
        costs = _kernels.kmeans_costs(members, mean[None], False, run).costs
        found.append(rows[interruptible(np.argsort, costs, kind="stable")[:count]].tolist())
    return found

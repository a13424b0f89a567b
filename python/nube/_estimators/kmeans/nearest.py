"""Each row's nearest centres: from all the distances, or through an index of the centres."""

import numpy as np
from scipy import sparse

from ... import _kernels
from ..._base.runtime import Run, interruptible
from ..._data.matrix import result_type
from ..._kernels import Aim, Floats, Index, Matrix, Nearest

# Building an index takes as long as searching about 3,000 rows exactly. It then gains only
# if the centres are many, and the wanted ones a small part of them.
_LEAST_ROWS = 4000
_LEAST_CENTRES = 4000
_LEAST_CENTRES_FOR_EACH = 64


def nearest(X: Matrix, centres: Floats, cosine: bool, aim: Aim, run: Run) -> Nearest:
    """Search exactly, unless the aim allows an index and that would be quicker."""
    least_centres = max(_LEAST_CENTRES, _LEAST_CENTRES_FOR_EACH * aim.neighbours)
    is_large = X.shape[0] >= _LEAST_ROWS and len(centres) >= least_centres
    if aim.recall < 1 and is_large and not sparse.issparse(X):
        _kernels.check_finite(X, run)
        try:
            index = Index.for_queries(centres, "cosine" if cosine else "euclidean", aim, X, run)
        except ValueError:
            # Its message would blame X. The exact search allows a far centre, and names a bad one.
            pass
        else:
            return _through(index, X, aim.neighbours, run)
    return _kernels.kmeans_nearest(X, centres, cosine, aim.neighbours, run)


def _through(index: Index, X: Matrix, count: int, run: Run) -> Nearest:
    labels, dtype = index.query(X, count, run).indices, result_type(X)
    distances = index.distances(X, labels, run)
    if distances.max() > np.finfo(dtype).max:
        raise ValueError("the distances would overflow float32; divide X by a constant")
    # The index ranks in float32, and breaks ties at random.
    unsorted = np.flatnonzero((distances[:, 1:] <= distances[:, :-1]).any(axis=1))
    keys = np.stack([labels[unsorted], distances[unsorted]])
    order = unsorted[:, None], interruptible(np.lexsort, keys)
    distances[unsorted], labels[unsorted] = distances[order], labels[order]
    return Nearest(distances.astype(dtype, copy=False), labels.view(np.int32))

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
        return _through_index(X, centres, cosine, aim, run)
    return _kernels.kmeans_nearest(X, centres, cosine, aim.neighbours, run)


def _through_index(X: Matrix, centres: Floats, cosine: bool, aim: Aim, run: Run) -> Nearest:
    index = Index.for_queries(centres, "cosine" if cosine else "euclidean", aim, X, run)
    labels = index.query(X, aim.neighbours, run).indices
    distances = index.distances(X, labels, run)
    # The index ranks in float32, and breaks ties at random.
    unsorted = np.flatnonzero((distances[:, 1:] <= distances[:, :-1]).any(axis=1))
    keys = np.stack([labels[unsorted], distances[unsorted]])
    order = unsorted[:, None], interruptible(np.lexsort, keys)
    distances[unsorted], labels[unsorted] = distances[order], labels[order]
    return Nearest(
        labels=labels.view(np.int32), distances=distances.astype(result_type(X), copy=False)
    )

"""k-means and PCA for Dask arrays and data frames. The rows stay on the workers."""

from .._base.extras import needs_extra as _needs_extra
from .._base.public import publish as _publish

with _needs_extra("dask"):
    from ._hierarchical import HierarchicalKMeans
    from ._kmeans import KMeans
    from ._pca import PCA

__all__ = ["PCA", "HierarchicalKMeans", "KMeans"]
_publish(globals())

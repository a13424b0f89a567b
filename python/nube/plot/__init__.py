"""Pictures of maps, principal components and clusters. Each takes `ax=` and returns the Axes."""

from .._base.extras import needs_extra as _needs_extra
from .._base.public import publish as _publish

with _needs_extra("plot"):
    from ._columns import contributions, correlation_circle, scree
    from ._heat_maps import contingency, profiles
    from ._rows import biplot, outliers, principal_axes
    from ._scatter import embedding
    from ._silhouette import silhouette
    from ._sweep import k_sweep

__all__ = [
    "biplot",
    "contingency",
    "contributions",
    "correlation_circle",
    "embedding",
    "k_sweep",
    "outliers",
    "principal_axes",
    "profiles",
    "scree",
    "silhouette",
]
_publish(globals())

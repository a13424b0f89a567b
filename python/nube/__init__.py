"""Fast, accurate k-means, Leiden, PCA, t-SNE and UMAP, with the metrics and plots around them."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from ._base.extras import is_available as _is_available
from ._base.runtime import show_config
from ._io.migrations import redirect_moved_modules as _redirect_moved_modules
from ._kernels import __version__

if TYPE_CHECKING:
    from . import dask as dask
    from . import metrics, plot, selection
    from . import onnx as onnx
    from ._clusters.choose_k import choose_k
    from ._clusters.choose_k.choice import Cut as Cut
    from ._clusters.choose_k.choice import KChoice as KChoice
    from ._clusters.describe import describe_clusters
    from ._clusters.describe.description import ClusterDescription as ClusterDescription
    from ._clusters.describe.description import Descriptions as Descriptions
    from ._clusters.describe.description import Trait as Trait
    from ._estimators.famd import FAMD
    from ._estimators.kmeans import (
        HierarchicalKMeans,
        KMeans,
        MiniBatchKMeans,
        k_means,
        kmeans_plusplus,
    )
    from ._estimators.leiden import Leiden
    from ._estimators.neighbors import KNeighborsTransformer
    from ._estimators.pca import PCA, IncrementalPCA
    from ._estimators.pca import Summary as Summary
    from ._estimators.truncated_svd import TruncatedSVD
    from ._estimators.tsne import TSNE
    from ._estimators.umap import UMAP
    from ._explore import explore
    from ._explore.model import ExploreModel as ExploreModel
    from ._io.files import load, save

__all__ = [
    "FAMD",
    "PCA",
    "TSNE",
    "UMAP",
    "HierarchicalKMeans",
    "IncrementalPCA",
    "KMeans",
    "KNeighborsTransformer",
    "Leiden",
    "MiniBatchKMeans",
    "TruncatedSVD",
    "__version__",
    "choose_k",
    "describe_clusters",
    "explore",
    "k_means",
    "kmeans_plusplus",
    "load",
    "metrics",
    "plot",
    "save",
    "selection",
    "show_config",
]
# help() and `import *` fetch every listed name, so leave out those whose extra is not installed.
if not TYPE_CHECKING:
    __all__ = list(filter(_is_available, __all__))

# Imported on first use, because scikit-learn takes a second to load.
_HOMES = {
    "KMeans": "_estimators.kmeans",
    "HierarchicalKMeans": "_estimators.kmeans",
    "MiniBatchKMeans": "_estimators.kmeans",
    "k_means": "_estimators.kmeans",
    "kmeans_plusplus": "_estimators.kmeans",
    "KNeighborsTransformer": "_estimators.neighbors",
    "Leiden": "_estimators.leiden",
    "PCA": "_estimators.pca",
    "IncrementalPCA": "_estimators.pca",
    "FAMD": "_estimators.famd",
    "TruncatedSVD": "_estimators.truncated_svd",
    "TSNE": "_estimators.tsne",
    "UMAP": "_estimators.umap",
    "choose_k": "_clusters.choose_k",
    "describe_clusters": "_clusters.describe",
    "explore": "_explore",
    "load": "_io.files",
    "save": "_io.files",
    # The classes of their results, which pickles look up in `nube`.
    "ClusterDescription": "_clusters.describe.description",
    "Descriptions": "_clusters.describe.description",
    "Trait": "_clusters.describe.description",
    "ExploreModel": "_explore.model",
    "Cut": "_clusters.choose_k.choice",
    "KChoice": "_clusters.choose_k.choice",
    "Summary": "_estimators.pca",
}
_SUBMODULES = ("dask", "metrics", "onnx", "plot", "selection")

_redirect_moved_modules()


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return _import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'nube' has no attribute {name!r}")
        globals()[name] = getattr(_import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)

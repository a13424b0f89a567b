"""Fast, accurate k-means, PCA and t-SNE, with the filters, metrics and plots around them."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from ._extras import is_available as _is_available
from ._kernels import __version__
from ._runtime import show_config

if TYPE_CHECKING:
    from . import dask as dask
    from . import metrics, plot, selection
    from . import onnx as onnx
    from ._choose_k import choose_k
    from ._choose_k.choice import KChoice as KChoice
    from ._describe import describe_clusters
    from ._describe.description import ClusterDescription as ClusterDescription
    from ._describe.description import Descriptions as Descriptions
    from ._describe.description import Trait as Trait
    from ._estimators.famd import FAMD
    from ._estimators.kmeans import KMeans, MiniBatchKMeans, k_means, kmeans_plusplus
    from ._estimators.neighbors import KNeighborsTransformer
    from ._estimators.pca import PCA, IncrementalPCA
    from ._estimators.pca import Summary as Summary
    from ._estimators.truncated_svd import TruncatedSVD
    from ._estimators.tsne import TSNE
    from ._explore import explore
    from ._explore.model import ExploreModel as ExploreModel
    from ._storage import load, save

__all__ = [
    "FAMD",
    "PCA",
    "TSNE",
    "IncrementalPCA",
    "KMeans",
    "KNeighborsTransformer",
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
# help() and `import *` fetch every name that is listed, so those of a missing extra are not.
if not TYPE_CHECKING:
    __all__ = list(filter(_is_available, __all__))

# Imported on first use, because scikit-learn takes a second to load.
_HOMES = {
    "KMeans": "_estimators.kmeans",
    "MiniBatchKMeans": "_estimators.kmeans",
    "k_means": "_estimators.kmeans",
    "kmeans_plusplus": "_estimators.kmeans",
    "KNeighborsTransformer": "_estimators.neighbors",
    "PCA": "_estimators.pca",
    "IncrementalPCA": "_estimators.pca",
    "FAMD": "_estimators.famd",
    "TruncatedSVD": "_estimators.truncated_svd",
    "TSNE": "_estimators.tsne",
    "choose_k": "_choose_k",
    "describe_clusters": "_describe",
    "explore": "_explore",
    "load": "_storage",
    "save": "_storage",
    # What those return, under the names that pickles know.
    "ClusterDescription": "_describe.description",
    "Descriptions": "_describe.description",
    "Trait": "_describe.description",
    "ExploreModel": "_explore.model",
    "KChoice": "_choose_k.choice",
    "Summary": "_estimators.pca",
}
_SUBMODULES = ("dask", "metrics", "onnx", "plot", "selection")


# Checkers would take any misspelt name for one that this gives.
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

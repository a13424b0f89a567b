"""k-means, on all the rows at once, in batches or in two levels."""

from .base import CentresModel
from .estimator import KMeans
from .functions import k_means, kmeans_plusplus
from .hierarchical import HierarchicalKMeans
from .minibatch import MiniBatchKMeans

__all__ = [
    "CentresModel",
    "HierarchicalKMeans",
    "KMeans",
    "MiniBatchKMeans",
    "k_means",
    "kmeans_plusplus",
]

"""k-means, on all the rows at once or in batches."""

from .base import CentresModel
from .estimator import KMeans
from .functions import k_means, kmeans_plusplus
from .minibatch import MiniBatchKMeans

__all__ = ["CentresModel", "KMeans", "MiniBatchKMeans", "k_means", "kmeans_plusplus"]

"""k-means, on all the rows at once or in batches."""

from .base import CentresModel
from .estimator import KMeans
from .minibatch import MiniBatchKMeans

__all__ = ["CentresModel", "KMeans", "MiniBatchKMeans"]

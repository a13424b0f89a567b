"""Principal components: `solve` makes a `Fit`, which the estimators' methods read."""

from .estimator import PCA, BasePCA
from .incremental import IncrementalPCA
from .text import Summary

__all__ = ["PCA", "BasePCA", "IncrementalPCA", "Summary"]

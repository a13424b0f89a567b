"""Principal components: `solve` makes a `Fit`, and plain functions read it."""

from .base import BasePCA
from .estimator import PCA
from .incremental import IncrementalPCA
from .text import Summary

__all__ = ["PCA", "BasePCA", "IncrementalPCA", "Summary"]

"""The truncated singular value decomposition: PCA's solvers, without the centring."""

from .estimator import TruncatedSVD

__all__ = ["TruncatedSVD"]

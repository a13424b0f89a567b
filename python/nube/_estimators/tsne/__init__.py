"""t-SNE."""

from .estimator import TSNE

__all__ = ["TSNE"]

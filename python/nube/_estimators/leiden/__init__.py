"""Communities of a graph, by the Leiden method."""

from .estimator import Leiden

__all__ = ["Leiden"]

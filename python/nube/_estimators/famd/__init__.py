"""Factor analysis of mixed data: a `Coding` of the columns, and then PCA."""

from .coding import Coding
from .estimator import FAMD

__all__ = ["FAMD", "Coding"]

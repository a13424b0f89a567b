"""Nearest neighbours."""

from .search import Search, most_neighbours
from .transformer import KNeighborsTransformer

__all__ = ["KNeighborsTransformer", "Search", "most_neighbours"]

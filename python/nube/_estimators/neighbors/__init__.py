"""Nearest neighbours."""

from .kept_rows import unchanged_rows
from .search import Search, most_neighbours
from .transformer import KNeighborsTransformer

__all__ = ["KNeighborsTransformer", "Search", "most_neighbours", "unchanged_rows"]

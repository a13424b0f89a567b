"""Nearest neighbours."""

from .search import Search, most_neighbours, unchanged_rows
from .transformer import KNeighborsTransformer

__all__ = ["KNeighborsTransformer", "Search", "most_neighbours", "unchanged_rows"]

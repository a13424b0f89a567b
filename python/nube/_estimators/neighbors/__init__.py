"""Nearest neighbours."""

from .search import Search, most_neighbours

__all__ = ["Search", "most_neighbours"]

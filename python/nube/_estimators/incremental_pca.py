"""Pickles of release 0.1 look for IncrementalPCA here."""

from .pca import IncrementalPCA

__all__ = ["IncrementalPCA"]

"""Pickles of release 0.1 look for MiniBatchKMeans here."""

from .kmeans import MiniBatchKMeans

__all__ = ["MiniBatchKMeans"]

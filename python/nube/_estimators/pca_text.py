"""Pickles of release 0.1 look for Summary here."""

from .pca import Summary

__all__ = ["Summary"]

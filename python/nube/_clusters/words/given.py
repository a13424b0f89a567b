"""Takes the words from what `describe_clusters` was given."""

from typing import Any

import numpy as np
from scipy import sparse

from ..._data.nulls import with_true_nulls
from .corpus import Corpus
from .keywords import FEWEST_USERS, Terms, terms_of, worths_of


def as_texts(texts: Any) -> list[str]:
    """Return a string for each row. A missing one is empty."""
    if isinstance(texts, str) or not hasattr(texts, "__len__"):
        raise TypeError(f"texts must have a string for each row; got {type(texts).__name__}")
    cells = np.asarray(with_true_nulls(texts), object)
    if cells.ndim != 1:
        raise ValueError(f"texts must have a string for each row; got shape {cells.shape}")
    for row, cell in enumerate(cells):
        if not isinstance(cell, str) and str(cell) not in ("None", "nan", "<NA>"):
            raise TypeError(f"texts must be strings; row {row} is of type {type(cell).__name__}")
    return [str(cell) if isinstance(cell, str) else "" for cell in cells]


def terms_of_texts(texts: list[str]) -> Terms:
    """Among a few texts, no word would have five users."""
    return terms_of(Corpus(texts), min(max(2, len(texts) // 10), FEWEST_USERS))


def terms_of_matrix(X: Any, feature_names: Any) -> Terms:
    if not sparse.issparse(X):
        raise TypeError(
            "feature_names is for a sparse X of words; a data frame names its own columns"
        )
    if np.shape(feature_names) != X.shape[1:]:
        raise ValueError(
            f"feature_names has shape {np.shape(feature_names)}, but X has {X.shape[1]} columns"
        )
    X = sparse.csr_array(X)
    if not (X.data >= 0).all():
        raise ValueError("X must hold counts or weights of words, and none can be negative or NaN")
    uses = (X.copy() > 0).astype(np.float32)  # Comparing sorts a matrix in place.
    names = [*map(str, feature_names)]
    return Terms(names, uses, np.ones(X.shape[0]), worths_of(names))

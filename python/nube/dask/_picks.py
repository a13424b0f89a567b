"""Rows from the whole table, found in one pass: those with the lowest keys."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._base.directions import unit_rows
from .._kernels import Doubles, Matrix
from ._blocks import Block, Blocks


class Picks(NamedTuple):
    """Rows as X stores them, in X's order."""

    keys: Doubles
    rows: Matrix
    weights: Doubles
    # What each row's key was made from.
    scores: Doubles
    # No row that was left out has a lower key than this.
    threshold: float
    # The number of rows that could have been picked.
    population: int

    def as_centres(self, cosine: bool) -> Doubles:
        """Return the rows as dense float64, lowest key first, and of length one for the cosine."""
        rows = dense(self.rows[np.argsort(self.keys)])
        return unit_rows(rows) if cosine else rows


Keys = Callable[[Block], tuple[Doubles, Doubles]]


def pick(
    blocks: Blocks,
    keys: Keys,
    count: int,
    cosine: bool,
    finish: Callable[[Picks], Any] | None = None,
    threshold: float = np.inf,
) -> Any:
    """Pick up to `count` rows with keys below `threshold`, and `finish` them on a worker.

    `keys(block)` gives each row's key and score. Of rows with equal keys, only one is picked.
    """
    merge = partial(_merge, count)
    return blocks.reduce(_pick_in_block, merge, keys, count, cosine, threshold, finish=finish)


def dense(rows: Matrix) -> Doubles:
    return (rows if isinstance(rows, np.ndarray) else rows.toarray()).astype(np.float64)


def _pick_in_block(block: Block, keys: Keys, count: int, cosine: bool, threshold: float) -> Picks:
    values, scores = keys(block)
    weights = np.ones(len(values)) if block.weights is None else block.weights
    counts = weights > 0
    if cosine:
        # A row of zeros has no direction to give a centre.
        counts &= np.ravel((block.X != 0).sum(axis=1)) > 0
    values = np.where(counts, values, np.inf)
    return _lowest(Picks(values, block.X, weights, scores, threshold, int(counts.sum())), count)


def _merge(count: int, *parts: Picks) -> Picks:
    keys, rows, weights, scores, thresholds, populations = zip(*parts, strict=True)
    is_sparse = any(map(sparse.issparse, rows))
    together = Picks(
        np.concatenate(keys),
        sparse.vstack(list(map(sparse.csr_array, rows)), "csr")
        if is_sparse
        else np.concatenate(rows),
        np.concatenate(weights),
        np.concatenate(scores),
        min(thresholds),
        sum(populations),
    )
    return _lowest(together, count)


def _lowest(picks: Picks, count: int) -> Picks:
    keys, places = np.unique(picks.keys, return_index=True)
    threshold = min([picks.threshold, *keys[count : count + 1]])
    kept = np.sort(places[keys < threshold])
    if len(kept) == len(picks.keys):
        return picks
    fields = picks.keys[kept], picks.rows[kept], picks.weights[kept], picks.scores[kept]
    return Picks(*fields, threshold, picks.population)

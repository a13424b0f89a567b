"""A few rows from the whole table, found in one pass: those with the lowest keys."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .. import _kernels
from .._base.directions import unit_rows
from .._kernels import Doubles
from ._blocks import Block, Blocks


class Picks(NamedTuple):
    """Rows in the order of their keys. For the cosine they have length one."""

    keys: Doubles
    rows: Doubles
    weights: Doubles


def draw(blocks: Blocks, count: int, centres: Doubles | None, cosine: bool, seed: int) -> Doubles:
    """Draw up to `count` rows, with chances in proportion to their weighted cost at `centres`.

    Taking the rows with the lowest Exp(1) / chance samples without replacement (Efraimidis and
    Spirakis 2006). It needs no total of the chances, which would take a pass of its own.
    """
    return blocks.reduce(_draw, partial(_merge, count), count, centres, cosine, seed).rows


def farthest(blocks: Blocks, count: int, centres: Doubles, cosine: bool) -> Picks:
    """Return up to `count` rows, those farthest from their centres first."""
    return blocks.reduce(_farthest, partial(_merge, count), count, centres, cosine)


def _draw(block: Block, count: int, centres: Doubles | None, cosine: bool, seed: int) -> Picks:
    keys = np.random.default_rng([seed, block.number]).standard_exponential(block.X.shape[:1])
    with np.errstate(divide="ignore", over="ignore"):
        if centres is None:
            # This call only checks the values and the weights.
            origin = np.zeros((1, block.X.shape[1]))
            _kernels.kmeans_totals(block.X, block.weights, origin, cosine, block.run)
        else:
            keys /= _kernels.kmeans_costs(block.X, centres, cosine, block.run).costs
        if block.weights is not None:
            keys /= block.weights
    return _lowest(block, keys, count, cosine)


def _farthest(block: Block, count: int, centres: Doubles, cosine: bool) -> Picks:
    keys = -_kernels.kmeans_costs(block.X, centres, cosine, block.run).costs
    if block.weights is not None:
        keys[block.weights == 0] = np.inf
    return _lowest(block, keys, count, cosine)


def _lowest(block: Block, keys: Doubles, count: int, cosine: bool) -> Picks:
    if cosine:
        # A row of zeros has no direction to give a centre.
        keys[np.ravel((block.X != 0).sum(axis=1)) == 0] = np.inf
    chosen = np.argpartition(keys, min(count, len(keys)) - 1)[:count]
    chosen = chosen[np.isfinite(keys[chosen])]
    chosen = chosen[np.argsort(keys[chosen], kind="stable")]
    rows = block.X[chosen]
    rows = (rows if isinstance(rows, np.ndarray) else rows.toarray()).astype(np.float64)
    weights = np.ones(len(chosen)) if block.weights is None else block.weights[chosen]
    return Picks(keys[chosen], unit_rows(rows) if cosine else rows, weights)


def _merge(count: int, first: Picks, second: Picks) -> Picks:
    both = Picks(*map(np.concatenate, zip(first, second, strict=True)))
    kept = np.argsort(both.keys, kind="stable")[:count]
    return Picks(*(field[kept] for field in both))

"""Lloyd's iteration, a pass over the blocks for each step."""

from __future__ import annotations

from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._base.directions import unit_rows
from .._base.runtime import Run
from .._kernels import Doubles
from ._blocks import Block, Blocks
from ._picks import pick

# The relative rounding error of a mean, which changes with the centre that it is summed about.
_ROUNDING = 64 * np.finfo(np.float64).eps
# The squares of differences between smaller numbers underflow.
_SMALLEST = 1e-140


class Cells(NamedTuple):
    """Sums over the rows that are nearest to each centre."""

    centres: Doubles
    # Sums of differences from the centres keep their digits far from the origin.
    offsets: Doubles
    weights: Doubles
    inertia: float

    @classmethod
    def of(cls, blocks: Blocks, centres: Doubles, cosine: bool) -> Cells:
        if 0 < np.abs(centres).max() < _SMALLEST:
            raise ValueError("the distances would underflow: multiply X by a constant")
        cells: Cells = blocks.reduce(_cells_of_block, _merge, centres, cosine)
        if not np.isfinite(cells.inertia):
            raise ValueError("the inertia would overflow: divide X by a constant")
        return cells

    def means(self) -> Doubles:
        """Return each cell's mean, or its centre if it is empty."""
        return self.centres + self.offsets / np.where(self.weights > 0, self.weights, 1)[:, None]

    def mean_variance(self, cosine: bool) -> float:
        """Return the mean of the columns' variances."""
        shares, means = self.weights / self.weights.sum(), self.means()
        # Between unit rows, the squared distance is twice the cost.
        about_centres = (2 if cosine else 1) * self.inertia / self.weights.sum()
        within = about_centres - shares @ np.square(means - self.centres).sum(axis=1)
        between = shares @ np.square(means - shares @ means).sum(axis=1)
        return float(max(within, 0) + between) / means.shape[1]


def descend(
    blocks: Blocks, start: Doubles, cosine: bool, max_iter: int, tolerance: float, run: Run
) -> tuple[Cells, int]:
    """Return the cells of the last centres, and the steps taken. Stops as `nube.KMeans` does."""

    def as_centres(points: Doubles) -> Doubles:
        return (unit_rows(points) if cosine else points).astype(blocks.dtype).astype(np.float64)

    cells = Cells.of(blocks, as_centres(start), cosine)
    for step in range(1, max_iter + 1):
        if run.progress:
            run.progress("k-means", step, max_iter)
        filled = cells if cells.weights.all() else _refilled(blocks, cells, cosine, run)
        centres = as_centres(filled.means())
        if _within_rounding(centres, cells.centres).all():
            break
        shift = np.square(centres - cells.centres).sum()
        settled = shift <= tolerance * cells.mean_variance(cosine) and filled is cells
        cells = Cells.of(blocks, centres, cosine)
        if settled:
            break
    return cells, step


def without_empty_cells(blocks: Blocks, cells: Cells, cosine: bool, run: Run) -> Cells:
    """Move the centres of empty cells, and no others, onto far rows while that fills any."""
    while not cells.weights.all():
        filled = _refilled(blocks, cells, cosine, run)
        if filled is not cells:
            filled = Cells.of(blocks, filled.centres, cosine)
        if filled.inertia >= cells.inertia:
            break
        cells = filled
    return cells


def _refilled(blocks: Blocks, cells: Cells, cosine: bool, run: Run) -> Cells:
    """Hand the rows farthest from their centres to the empty cells."""
    centres, offsets, weights = cells.centres.copy(), cells.offsets.copy(), cells.weights.copy()
    empty = np.flatnonzero(weights == 0).tolist()
    far = pick(blocks, partial(_farthest_first, cells.centres, cosine), 2 * len(centres), cosine)
    rows, row_weights = far.as_centres(cosine), far.weights[np.argsort(far.keys)]
    homes = _kernels.kmeans_labels(rows, centres, cosine, run)
    for row, weight, home in zip(rows, row_weights, homes, strict=True):
        if not empty:
            break
        # A row that equals a centre cannot start a new cluster.
        is_new = not _within_rounding(row.astype(blocks.dtype), centres[weights > 0]).any()
        if is_new and weights[home] > weight:
            offsets[home] -= weight * (row - centres[home])
            weights[home] -= weight
            label = empty.pop(0)
            centres[label], weights[label] = row.astype(blocks.dtype), weight
    moved = np.count_nonzero(weights) > np.count_nonzero(cells.weights)
    return Cells(centres, offsets, weights, cells.inertia) if moved else cells


def _farthest_first(centres: Doubles, cosine: bool, block: Block) -> tuple[Doubles, Doubles]:
    costs = _kernels.kmeans_costs(block.X, centres, cosine, block.run).costs
    # The digits of a projection break ties, so that only copies of a row share a key.
    digits, _ = np.frexp(block.X @ np.random.default_rng(0).normal(size=centres.shape[1]))
    return -costs * (1 + 1e-9 * digits), costs


def _within_rounding(points: Doubles, centres: Doubles) -> NDArray[np.bool_]:
    """Return whether each centre equals its point, to within the rounding of a mean."""
    sizes = np.abs(centres).max(axis=0)
    noise = np.spacing(sizes) + _ROUNDING * np.ptp(centres, axis=0)
    return (np.abs(points - centres) <= noise).all(axis=1)


def _cells_of_block(block: Block, centres: Doubles, cosine: bool) -> Cells:
    totals = _kernels.kmeans_totals(block.X, block.weights, centres, cosine, block.run)
    offsets = totals.weights[:, None] * (totals.means - centres)
    return Cells(centres, offsets, totals.weights, totals.inertia)


def _merge(*parts: Cells) -> Cells:
    centres, offsets, weights, inertias = zip(*parts, strict=True)
    return Cells(centres[0], reduce(np.add, offsets), reduce(np.add, weights), sum(inertias))

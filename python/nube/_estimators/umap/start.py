"""Where a UMAP starts.

A row moves only a little in an epoch, so the start decides the large scale. By default, the graph
is cut into small blocks, and those are laid out first: there are so few that they can pass each
other, unfold and straighten. Each row then starts at its block.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from ..._base.arguments import check_choice
from ..._base.runtime import Run, interruptible
from ..._kernels import Codes, Doubles, Floats, LeidenOptions, Matrix, Network, Singles, UmapOptions
from ..maps.spectral import eigenmap
from ..maps.start import given_positions, principal_scores

# Leiden's resolution is one for so many rows, which gives blocks of a few dozen.
_ROWS_PER_RESOLUTION, _LEAST_RESOLUTION = 500, 100
# The blocks' principal components are found from about so many rows of each.
_SAMPLED_ROWS = 8
_EIGENVECTORS = 3
# Blocks start at about this distance from the middle. They push gently, or a thin chain would tear.
_BLOCK_RADIUS, _BLOCK_REPULSION = 4.0, 0.25
# Longer steps would forget the order of the principal components.
_BLOCK_RATE = 0.25
# Blocks past this many typical radii are drawn in, to within one more.
_REACH = 2.0
_SMOOTHING_STEPS = 5
# Noise of this size separates rows at one point, and fills the axes that a start lacks.
_JITTER = 0.01
# The deviations that a start may get along its widest axis, and the pairs that judge them.
_DEVIATIONS, _JUDGING_PAIRS = 2 ** np.arange(2, 5.1, 0.25), 10_000
# Rows this near are spread by the layout itself, and are no reason to enlarge the map.
_NEAR = 0.5
# Rows that start a little crowded spread out evenly. Rows too far apart would break into clumps.
_CROWDING = 0.6


def usual_epochs(rows: int) -> int:
    """Return the epochs of a default layout. As in umap-learn, a small table gets more."""
    return 500 if rows <= 10_000 else 200


def check_init(init: Any, X: Matrix, dimensions: int) -> str | Singles:
    """Return the name of the start that applies, or the caller's own positions."""
    if not isinstance(init, str):
        return given_positions(init, X, dimensions)
    check_choice("init", init, ["auto", "spectral", "pca", "random", "recursive", "tswspectral"])
    return {"recursive": "auto", "tswspectral": "spectral"}.get(init, init)


@dataclass(frozen=True)
class Start:
    """`graph` has the edges of `network`. `rows` is None where X is a graph or distances."""

    network: Network
    graph: sparse.csr_matrix
    rows: Matrix | None
    is_cosine: bool
    dimensions: int
    options: UmapOptions
    run: Run

    def positions(self, init: str | Singles) -> Singles:
        random = np.random.default_rng(self.options.seed)
        size = (self.graph.shape[0], self.dimensions)
        shape: Floats
        if not isinstance(init, str):
            shape = init
        elif init == "random":
            shape = random.random(size, np.float32)
        elif init == "pca" and self.rows is not None:
            shape = self._scores(self.rows)
        else:
            shape = self._of_blocks(init == "spectral", random)
        positions = random.standard_normal(size, np.float32)
        positions *= _JITTER
        positions[:, : shape.shape[1]] += self._fitted_to_graph(shape, random)
        return positions

    def _scores(self, rows: Matrix) -> Floats:
        rows = normalize(rows) if self.is_cosine else rows
        return principal_scores(rows, self.dimensions, self.options.seed, self.run)

    def _of_blocks(self, is_spectral: bool, random: np.random.Generator) -> Singles:
        resolution = max(_LEAST_RESOLUTION, self.graph.shape[0] / _ROWS_PER_RESOLUTION)
        cut = LeidenOptions(resolution, iterations=1, seed=self.options.seed)
        blocks = self.network.communities(None, cut, self.run)
        merged = self.network.merged(blocks, self.run)
        if self.rows is None or is_spectral:
            edges = merged.edges()
            graph = sparse.csr_array(
                (edges.weights, edges.ends, edges.starts), (len(edges.strengths),) * 2, np.float64
            )
            shape = eigenmap(graph, min(self.dimensions, _EIGENVECTORS), random)
        else:
            shape = self._mean_scores(self.rows, blocks, random)
        start = _JITTER * random.standard_normal((len(shape), self.dimensions), np.float32)
        start[:, : shape.shape[1]] += _BLOCK_RADIUS * _gathered(shape)
        epochs = usual_epochs(len(blocks))
        options = replace(
            self.options,
            epochs=epochs,
            learning_rate=_BLOCK_RATE,
            repulsion=_BLOCK_REPULSION,
        )
        order = np.arange(len(start), dtype=np.uint32)
        positions = _gathered(merged.lay_out(order, start, options, self.run))
        return self._smoothed(positions.astype(np.float32)[blocks])

    def _mean_scores(self, rows: Matrix, blocks: Codes, random: np.random.Generator) -> Doubles:
        """Return each block's mean on the principal components, which also places lone pieces."""
        sizes = np.bincount(blocks)
        is_picked = random.random(len(blocks)) * sizes[blocks] < _SAMPLED_ROWS
        is_picked[interruptible(np.unique, blocks, return_index=True)[1]] = True
        picked = np.flatnonzero(is_picked)
        scores = self._scores(rows[picked])
        totals = np.zeros((len(sizes), scores.shape[1]))
        np.add.at(totals, blocks[picked], scores)
        return np.asarray(totals / np.bincount(blocks[picked])[:, None])

    def _smoothed(self, positions: Singles) -> Singles:
        """Move each row to the mean of its neighbourhood a few times, so that blocks blend."""
        strengths = self.graph @ np.ones((len(positions), 1), np.float32) + 1
        for _ in range(_SMOOTHING_STEPS):
            positions += interruptible(sparse.csr_matrix.dot, self.graph, positions)
            positions /= strengths
        return positions

    def _fitted_to_graph(self, shape: Floats, random: np.random.Generator) -> Floats:
        """Centre a shape, and size it by UMAP's own loss: a thin curve needs far more room than a
        cloud, and would buckle and tear on the way there."""
        shape = shape - shape.mean(axis=0, dtype=np.float64).astype(shape.dtype)
        deviation = np.sqrt(np.mean(shape**2, axis=0, dtype=np.float64).max(initial=0))
        if deviation == 0 or self.graph.nnz == 0:
            return shape
        edges = np.sort(random.integers(self.graph.nnz, size=_JUDGING_PAIRS))
        here = shape[np.searchsorted(self.graph.indptr, edges, side="right") - 1]
        joined, others = (
            np.linalg.norm(here - shape[there], axis=1) / deviation * _DEVIATIONS[:, None] + _JITTER
            for there in (self.graph.indices[edges], random.integers(len(shape), size=len(edges)))
        )
        power = 2 * self.options.b
        pull = np.average(np.logaddexp(0, power * np.log(joined)), 1, self.graph.data[edges])
        push = np.logaddexp(0, -power * np.log(np.hypot(others, _NEAR))).mean(axis=1)
        best = _DEVIATIONS[np.argmin(pull + self.options.repulsion * push)]
        shape *= _CROWDING * best / deviation
        return shape


def _gathered(shape: Floats) -> Floats:
    """Give a shape a typical radius of one. Outliers, which would dwarf the rest, are drawn in."""
    shape = shape - np.median(shape, axis=0)
    radii = np.linalg.norm(shape, axis=1, keepdims=True)
    if not radii.any():
        return shape
    relative = radii / np.median(radii[radii > 0])
    wanted = np.minimum(relative, _REACH + np.tanh(np.maximum(relative - _REACH, 0)))
    return np.asarray(shape / np.where(radii > 0, radii, 1) * wanted)

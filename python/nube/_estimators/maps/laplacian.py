"""The smoothest eigenvectors of a graph's Laplacian, found from coarse to fine.

On a long, thin graph their eigenvalues lie so close together that Lanczos would need about a step
for each row. So neighbours are merged until the graph is small, that one is solved exactly, and
its vectors are carried back and smoothed at each level.
"""

import numpy as np
from scipy import sparse

from ..._kernels import Doubles, Integers

_DENSE_ROWS = 200
# More vectors than a map has dimensions, so that a coarse level may rank them a little wrongly.
_VECTORS = 8
# Each level gets rounds of a Chebyshev filter that damps eigenvalues past the block's last one.
_ROUNDS = 4
_DEGREE = 8
# A filter of this degree cannot damp lower eigenvalues. The coarser levels resolve those.
_LEAST_DAMPED = 0.05


def pieces_of(graph: sparse.csr_array) -> tuple[int, Integers]:
    """Return the number of connected pieces, and each row's piece."""
    from scipy.sparse.csgraph import connected_components

    # `csr_matrix` narrows the indices to 32 bits, which older SciPy needs here.
    narrowed = sparse.csr_matrix((graph.data, graph.indices, graph.indptr), graph.shape)
    count, pieces = connected_components(narrowed, directed=False)
    return int(count), np.asarray(pieces, np.int64)


def smoothest(graph: sparse.csr_array, random: np.random.Generator) -> tuple[Doubles, Doubles]:
    """Return the least few eigenvalues of a connected graph's normalised Laplacian, but for its
    zero, and their vectors as columns: the solutions of `(D - W) y = value D y`."""
    rows = graph.shape[0]
    roots = np.sqrt(np.maximum(graph.sum(axis=1), np.finfo(float).tiny))[:, None]
    walk = sparse.csr_array(graph.multiply(1 / roots).multiply(1 / roots.T))
    if rows <= _DENSE_ROWS:
        values, block = _ritz_pairs(walk, roots, np.eye(rows)[:, np.arange(rows) != roots.argmax()])
        return values[:_VECTORS], block[:, :_VECTORS] / roots

    count, groups = pieces_of(_strongest_edges(walk, random))
    block = random.standard_normal((rows, _VECTORS))
    if _VECTORS < count < rows:
        merging = sparse.csr_array((np.ones(rows), groups, np.arange(rows + 1)), (rows, count))
        block = smoothest((merging.T @ graph @ merging).tocsr(), random)[1][groups]
    values, block = _ritz_pairs(walk, roots, block * roots)
    for _ in range(_ROUNDS):
        damped = np.clip(values[-1], _LEAST_DAMPED, 1)
        values, block = _ritz_pairs(walk, roots, _filtered(walk, block, damped))
    return values, block / roots


def _strongest_edges(walk: sparse.csr_array, random: np.random.Generator) -> sparse.csr_array:
    """Keep each row's strongest edge, so that each connected piece is a few close neighbours."""
    rows = walk.shape[0]
    sources = np.repeat(np.arange(rows), np.diff(walk.indptr))
    # Noise breaks ties. It is symmetric, or tied edges would chain most rows into one piece.
    noise = random.random(rows)
    strengths = walk.data * (4 + (noise[sources] + noise[walk.indices]) % 1)
    strengths[sources == walk.indices] = -1
    strongest = np.full(rows, -1.0)
    np.maximum.at(strongest, sources, strengths)
    kept = np.flatnonzero(strengths == strongest[sources])
    return sparse.csr_array((np.ones(len(kept)), (sources[kept], walk.indices[kept])), walk.shape)


def _filtered(walk: sparse.csr_array, block: Doubles, damped: float) -> Doubles:
    """Apply the Chebyshev polynomial that stays within one for eigenvalues from `damped` to 2."""

    def step(vectors: Doubles) -> Doubles:
        return np.asarray(2 * (walk @ vectors) + damped * vectors) / (2 - damped)

    previous, current = block, step(block)
    for _ in range(_DEGREE - 1):
        previous, current = current, 2 * step(current) - previous
    return current


def _ritz_pairs(walk: sparse.csr_array, roots: Doubles, block: Doubles) -> tuple[Doubles, Doubles]:
    """Return the best eigenpairs in the block's span, once the constant vector is taken out."""
    basis = np.linalg.qr(np.hstack([roots, block]))[0][:, 1:]
    values, mixture = np.linalg.eigh(basis.T @ (basis - walk @ basis))
    return np.asarray(values, np.float64), basis @ mixture

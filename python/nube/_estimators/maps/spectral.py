"""A start from the graph alone: the Laplacian eigenmap of each of its pieces."""

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ..._kernels import Doubles, Neighbours
from .laplacian import pieces_of, smoothest

# More neighbours cost time, and change the large scale little.
_NEIGHBOURS = 20
_LEAST_WIDTH = 0.1


def nearest_edges(neighbours: Neighbours) -> sparse.csr_array:
    """Return a graph of each row's nearest few, all of one weight."""
    found = np.isfinite(neighbours.distances[:, :_NEIGHBOURS])
    columns, starts = neighbours.indices[:, :_NEIGHBOURS][found], np.r_[0, found.sum(1).cumsum()]
    return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(found),) * 2)


def eigenmap(edges: sparse.csr_array, dimensions: int, random: np.random.Generator) -> Doubles:
    """Return positions with a deviation of about one. Pieces lie apart, the largest innermost."""
    graph = (edges + edges.T).tocsr()
    count, pieces = pieces_of(graph)
    sizes = np.bincount(pieces)
    order, ends = np.argsort(pieces, kind="stable"), sizes.cumsum()
    graph = graph[order][:, order] if count > 1 else graph
    positions, filled = np.empty((len(order), dimensions)), 0
    # More BLAS threads would change the last bits.
    with threadpool_limits(1, "blas"):
        for rank, piece in enumerate(np.argsort(-sizes, kind="stable")):
            span = slice(ends[piece] - sizes[piece], ends[piece])
            inside = _connected_eigenmap(graph[span, span], dimensions, random)
            width, reach = np.array([sizes[piece], filled]) ** (1 / dimensions)
            centre = 2 * (reach + width) * _direction(rank, dimensions) if rank else 0
            positions[order[span]] = width * inside + centre
            filled += sizes[piece]
    positions -= positions.mean(axis=0)
    return positions / np.sqrt(np.mean(positions**2))


def _direction(rank: int, dimensions: int) -> Doubles:
    """Return a unit vector. Steps of the golden angle keep successive pieces far apart."""
    angle, height = rank * np.pi * (3 - 5**0.5), 2 * (rank * 2**0.5 % 1) - 1
    ring = np.array([np.cos(angle), np.sin(angle)])
    choices = [np.array([(-1.0) ** rank]), ring, np.r_[ring * (1 - height**2) ** 0.5, height]]
    return np.asarray(choices[dimensions - 1])


def _connected_eigenmap(
    graph: sparse.csr_array, dimensions: int, random: np.random.Generator
) -> Doubles:
    if graph.shape[0] <= dimensions + 1:
        return random.standard_normal((graph.shape[0], dimensions))
    values, vectors = smoothest(graph, random)
    gaps, vectors = np.maximum(values[:dimensions], np.finfo(float).eps), vectors[:, :dimensions]
    vectors /= np.abs(vectors).max(axis=0)
    # Later eigenvectors are narrowed by their eigenvalues, or a long strip would start bent.
    return np.asarray(vectors / vectors.std(axis=0) * np.maximum(gaps[0] / gaps, _LEAST_WIDTH))

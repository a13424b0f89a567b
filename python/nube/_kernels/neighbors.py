"""Nearest neighbours. `metric` is euclidean, cosine, manhattan or precomputed.

Among rows that tie, each query picks in a pseudo-random order of its own, or without `spread_ties`
in the order of the rows.
"""

from dataclasses import dataclass

from .. import _nube
from .arrays import Codes, Matrix, Singles
from .runtime import RunSettings


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each of shape (rows, k), nearest first. Distances are in an arbitrary unit."""

    indices: Codes
    distances: Singles


@dataclass(frozen=True, eq=False)
class Graph:
    neighbours: Neighbours
    order: Codes  # Of the rows, such that neighbours are close in it.
    recall: float  # Measured on a sample.


def neighbour_graph(
    X: Matrix,
    count: int,
    metric: str,
    exact: bool,
    seed: int,
    run: RunSettings,
    *,
    spread_ties: bool = True,
) -> Graph:
    """Find each row's nearest other rows. Precomputed distances may be a sparse graph."""
    graph = _nube.neighbour_graph(X, count, metric, exact, seed, spread_ties, run)
    return Graph(Neighbours(**graph.pop("neighbours")), **graph)


def nearest_among(
    X: Matrix,
    known: Matrix | None,
    count: int,
    metric: str,
    run: RunSettings,
    *,
    first: int | None = None,
    spread_ties: bool = True,
) -> Neighbours:
    """Find the exact nearest rows of `known`, which is None for precomputed distances.

    With `first`, the distances are a square matrix's from that row on, and its diagonal is ignored.
    """
    return Neighbours(**_nube.nearest_among(X, known, count, metric, first, spread_ties, run))

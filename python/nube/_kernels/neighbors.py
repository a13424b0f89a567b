"""Nearest neighbours. `metric` is euclidean, cosine or manhattan.

Among rows that tie, each query picks in a pseudo-random order of its own.
"""

from dataclasses import dataclass

from .. import _nube
from .arrays import Codes, Doubles, Matrix, Singles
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


@dataclass(frozen=True)
class Aim:
    """What an approximate search is to find."""

    neighbours: int
    recall: float
    seed: int


class Index:
    """Over X, which must not change. It is exact without an aim, and on a small table."""

    def __init__(self, X: Matrix, metric: str, aim: Aim | None, run: RunSettings) -> None:
        self._rows, self._kernel = X, _nube.Index(X, metric, aim, run)
        self.recall = self._kernel.recall

    def graph(self, count: int, run: RunSettings) -> Graph:
        """Find each row's nearest other rows."""
        graph = self._kernel.graph(self._rows, count, run)
        return Graph(Neighbours(**graph.pop("neighbours")), **graph)

    def query(self, X: Matrix, count: int, run: RunSettings) -> Neighbours:
        return Neighbours(**self._kernel.query(self._rows, X, count, run))

    def distances(self, X: Matrix, listed: Codes, run: RunSettings) -> Doubles:
        """Measure from each row of X to its listed rows, in X's own units."""
        return self._kernel.distances(self._rows, X, listed, run)


def least_distances(
    distances: Matrix, count: int, run: RunSettings, *, first: int | None = None
) -> Neighbours:
    """Read the neighbours off a matrix of distances, or a sparse graph of them.

    With `first`, the rows are a square matrix's from that row on, and its diagonal is ignored.
    """
    return Neighbours(**_nube.least_distances(distances, count, first, run))

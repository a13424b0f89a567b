"""The extension. `nube._kernels` wraps it, and has a class for each record."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._kernels import (
    Aim,
    BatchState,
    Cells,
    Codes,
    Doubles,
    Floats,
    Integers,
    KMeansOptions,
    Labels,
    Matrix,
    Moments,
    Neighbours,
    PcaOptions,
    Schedule,
    Singles,
    TsneOptions,
    TsneState,
)
from ._kernels import RunSettings as Run

_Fields: TypeAlias = dict[str, Any]  # A record's, by name.

__version__: str

class NotFiniteError(ValueError):
    column: int
    is_nan: bool

def simd_levels() -> _Fields: ...
def default_threads() -> int: ...
def set_thread_limit(threads: int) -> None: ...
def check_finite(X: Matrix, run: Run) -> None: ...
def fingerprints(X: Matrix, run: Run) -> Codes:
    """Return a checksum of each row."""

def check_unchanged(X: Matrix, fingerprints: Codes, run: Run) -> None: ...
def column_statistics(X: Matrix, weights: Doubles | None, run: Run) -> _Fields: ...
def correlations(X: Matrix, run: Run) -> Doubles:
    """Pairwise-complete Pearson; NaN where a column is constant over the shared rows."""

def moments(X: Matrix, weights: Doubles | None, run: Run) -> _Fields: ...
def merge_moments(first: Moments, second: Moments) -> _Fields: ...
def pca_fit(X: Matrix, weights: Doubles | None, options: PcaOptions, run: Run) -> _Fields: ...
def pca_from_moments(moments: Moments, options: PcaOptions, run: Run) -> _Fields: ...
def project(X: Matrix, means: Doubles, axes: Doubles, run: Run) -> Floats:
    """Return `(X - means) @ axes.T`; the axes may carry scaling and whitening."""

def truncated_svd(X: Matrix, options: PcaOptions, run: Run) -> _Fields: ...
def project_uncentred(X: Matrix, axes: Floats, run: Run) -> Floats:
    """Return `X @ axes.T`."""

def reconstruct(scores: Matrix, means: Doubles, axes: Doubles, run: Run) -> Floats:
    """Return `scores @ axes + means`."""

def squared_residuals(
    X: Matrix, means: Doubles, scales: Doubles, axes: Doubles, run: Run
) -> Doubles:
    """Return what orthonormal `axes` (there may be none) leave of `(X - means) / scales`."""

def kmeans_fit(X: Matrix, weights: Doubles | None, options: KMeansOptions, run: Run) -> _Fields: ...
def kmeans_plusplus(
    X: Matrix, weights: Doubles | None, clusters: int, trials: int | None, seed: int, run: Run
) -> Labels:
    """Return the rows that k-means++ picks."""

def kmeans_labels(X: Matrix, centres: Floats, cosine: bool, run: Run) -> Labels: ...
def kmeans_costs(X: Matrix, centres: Floats, cosine: bool, run: Run) -> _Fields: ...
def kmeans_nearest(X: Matrix, centres: Floats, cosine: bool, count: int, run: Run) -> _Fields: ...
def kmeans_totals(
    X: Matrix, weights: Doubles | None, centres: Floats, cosine: bool, run: Run
) -> _Fields: ...
def kmeans_distances(X: Matrix, centres: Floats, cosine: bool, run: Run) -> Floats: ...
def minibatch_fit(
    X: Matrix, weights: Doubles | None, options: KMeansOptions, schedule: Schedule, run: Run
) -> _Fields: ...
def minibatch_step(
    X: Matrix,
    weights: Doubles | None,
    state: BatchState | None,
    options: KMeansOptions,
    schedule: Schedule,
    run: Run,
) -> _Fields: ...
def encode_labels(labels: Integers, run: Run) -> _Fields: ...
def contingency(first: Codes, second: Codes, run: Run) -> _Fields: ...
def agreement(cells: Cells, expected: bool, run: Run) -> _Fields: ...
def dispersion(X: Matrix, codes: Codes, run: Run) -> _Fields: ...
def davies_bouldin(X: Matrix, codes: Codes, run: Run) -> float:
    """Infinity if two clusters with any spread share their mean."""

def silhouettes(X: Matrix, codes: Codes, metric: str, run: Run) -> Doubles:
    """`metric` is euclidean, sqeuclidean, cosine, manhattan or precomputed (diagonal ignored)."""

def rank_penalty(X: Matrix, neighbours: Codes, metric: str, run: Run) -> int:
    """Sum, over each row's k listed neighbours, how far past k their rank in X is.

    `metric` is euclidean, cosine, manhattan or precomputed. Ties take their lowest rank.
    """

class Index:
    def __init__(self, X: Matrix, metric: str, aim: Aim | None, run: Run) -> None: ...
    @property
    def recall(self) -> float: ...
    def graph(self, X: Matrix, count: int, run: Run) -> _Fields: ...
    def query(self, X: Matrix, queries: Matrix, count: int, run: Run) -> _Fields: ...
    def distances(self, X: Matrix, queries: Matrix, listed: Codes, run: Run) -> Doubles: ...

def least_distances(X: Matrix, count: int, first: int | None, run: Run) -> _Fields: ...

class Optimiser:
    @staticmethod
    def of_neighbours(
        neighbours: tuple[Codes, Singles],
        order: Codes,
        perplexities: list[float],
        options: TsneOptions,
        run: Run,
    ) -> Optimiser: ...
    @staticmethod
    def of_graph(
        graph: tuple[NDArray[np.uint64], Codes, Singles],
        options: TsneOptions,
        run: Run,
    ) -> Optimiser: ...
    def advance(self, state: TsneState, until: int, run: Run) -> _Fields: ...
    def final_rate(self) -> float: ...
    def divergence(self, positions: Singles, run: Run) -> float: ...

class Placer:
    def __init__(self, fitted: Singles, options: TsneOptions, run: Run) -> None: ...
    def place(self, neighbours: Neighbours, run: Run) -> Singles: ...

def tsne_repulsion(positions: Singles, dof: float, angle: float, run: Run) -> _Fields: ...
def check_tsne_options(options: TsneOptions) -> None: ...
def tsne_default_steps(rows: int, options: TsneOptions) -> int: ...

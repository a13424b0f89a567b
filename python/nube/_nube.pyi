"""The Rust kernels. Each releases the GIL, stops on Ctrl-C, and finds NaN and infinity itself.

A `Matrix` comes from `_input.as_matrix`. Every other array argument must have the stated type.
A `spread` is the root of a column's weighted sum of squared deviations.
"""

from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from ._kernels.arrays import Matrix
from ._kernels.runtime import RunSettings as Run

Doubles: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.floating[Any]]  # Of X's own type.
Labels: TypeAlias = NDArray[np.int32]
Codes: TypeAlias = NDArray[np.uint32]
Integers: TypeAlias = NDArray[np.int64]

__version__: str

class NotFiniteError(ValueError):
    column: int
    is_nan: bool

def simd_levels() -> tuple[str, list[str]]:
    """Return the level in use, and all that the processor has."""

def default_threads() -> int: ...
def set_thread_limit(threads: int) -> None: ...

# Columns

Moments: TypeAlias = tuple[float, Doubles, Doubles, Doubles]
"""Total weight, means, scales, and the scatter matrix of `(X - means) * scales`."""

def check_finite(X: Matrix, run: Run) -> None: ...
def column_statistics(
    X: Matrix, weights: Doubles | None, run: Run
) -> tuple[Doubles, Doubles, Doubles, Doubles, Doubles]:
    """Return counts, lowest, highest, means and spreads, skipping NaN and allowing infinity."""

def correlations(X: Matrix, run: Run) -> Doubles:
    """Pairwise-complete Pearson; NaN where a column is constant over the shared rows."""

def moments(X: Matrix, weights: Doubles | None, run: Run) -> Moments: ...
def merge_moments(first: Moments, second: Moments) -> Moments: ...

# PCA

Solver: TypeAlias = Literal["auto", "covariance", "gram", "full", "iterative"]

class PcaOptions(TypedDict):
    components: int  # From 0 to the number of columns; those past the rank get deviation 0.
    scale: bool  # A constant column is left unscaled.
    solver: Solver
    tolerance: float | None
    seed: int

Decomposition: TypeAlias = tuple[Doubles, Doubles, Doubles, Doubles, Solver]
"""Means, the columns' own deviations, axes as rows, deviations along them, the solver used."""

def pca_fit(X: Matrix, weights: Doubles | None, options: PcaOptions, run: Run) -> Decomposition: ...
def pca_from_moments(moments: Moments, options: PcaOptions, run: Run) -> Decomposition: ...
def project(X: Matrix, means: Doubles, axes: Doubles, run: Run) -> Floats:
    """Return `(X - means) @ axes.T`; the axes may carry scaling and whitening."""

def reconstruct(scores: Matrix, means: Doubles, axes: Doubles, run: Run) -> Floats:
    """Return `scores @ axes + means`."""

def squared_residuals(
    X: Matrix, means: Doubles, scales: Doubles, axes: Doubles, run: Run
) -> Doubles:
    """Return what orthonormal `axes` (there may be none) leave of `(X - means) / scales`."""

# k-means

class KMeansOptions(TypedDict):
    clusters: int
    seeding: str | list[Doubles]
    restarts: int
    max_iter: int
    tolerance: float
    cosine: bool
    accelerate: bool
    refine: bool
    max_samples: int | None
    seed: int

class Schedule(TypedDict):
    batch_size: int
    init_size: int
    max_no_improvement: int | None
    reassignment_ratio: float
    compute_labels: bool

Clustering: TypeAlias = tuple[Doubles, Labels, float, int]
"""Centres, labels, inertia and steps."""
BatchState: TypeAlias = tuple[Doubles, Doubles, int]

def kmeans_fit(
    X: Matrix, weights: Doubles | None, options: KMeansOptions, run: Run
) -> Clustering: ...
def kmeans_labels(X: Matrix, centres: Doubles, cosine: bool, run: Run) -> Labels: ...
def kmeans_costs(X: Matrix, centres: Doubles, cosine: bool, run: Run) -> tuple[Labels, Doubles]:
    """Return each row's nearest centre, and its squared distance or one minus its cosine."""

def kmeans_totals(
    X: Matrix, weights: Doubles | None, centres: Doubles, cosine: bool, run: Run
) -> tuple[Doubles, Doubles, float]:
    """Return each cell's mean (its centre, if empty), each cell's weight, and the inertia."""

def kmeans_distances(X: Matrix, centres: Doubles, cosine: bool, run: Run) -> Floats: ...
def minibatch_fit(
    X: Matrix, weights: Doubles | None, options: KMeansOptions, schedule: Schedule, run: Run
) -> tuple[Clustering, BatchState]: ...
def minibatch_step(
    X: Matrix,
    weights: Doubles | None,
    state: BatchState | None,
    options: KMeansOptions,
    schedule: Schedule,
    run: Run,
) -> BatchState: ...

# Metrics

class Agreement(TypedDict):
    pairs_in_both: int  # Unordered pairs of rows that share a label.
    pairs_in_first: int
    pairs_in_second: int
    first_entropy: float  # In nats, as is the information.
    second_entropy: float
    information: float
    expected_information: float  # NaN unless asked for.
    majority: int  # Rows in the commonest first label of their second label.

Cells: TypeAlias = tuple[Codes, Codes, Integers]
"""The row, column and count of each cell above zero, in row-major order."""

def encode_labels(labels: Integers, run: Run) -> tuple[Codes, Integers]:
    """Return each label's position among the distinct labels, and those, ascending."""

def contingency(first: Codes, second: Codes, run: Run) -> Cells: ...
def agreement(cells: Cells, expected: bool, run: Run) -> Agreement: ...
def dispersion(X: Matrix, codes: Codes, run: Run) -> tuple[float, float]:
    """Return the squared error about the clusters' means (infinity if it overflows), and the
    between-cluster sum of squares divided by it (infinity or NaN if the error is zero)."""

def davies_bouldin(X: Matrix, codes: Codes, run: Run) -> float:
    """Infinity if two clusters with any spread share their mean."""

def silhouettes(X: Matrix, codes: Codes, metric: str, run: Run) -> Doubles:
    """`metric` is euclidean, sqeuclidean, cosine, manhattan or precomputed (diagonal ignored)."""

def rank_penalty(X: Matrix, neighbours: Codes, metric: str, run: Run) -> int:
    """Sum, over each row's k listed neighbours, how far past k their rank in X is.

    `metric` is euclidean, cosine, manhattan or precomputed. Ties take their lowest rank.
    """

# Neighbours and t-SNE

Neighbours: TypeAlias = tuple[Codes, Singles]
"""Indices and distances, each (rows, k), nearest first. Distances are in an arbitrary unit."""

def neighbours(
    X: Matrix, count: int, metric: str, exact: bool, seed: int, run: Run
) -> tuple[Neighbours, Codes, float]:
    """Return each row's nearest other rows, an order that keeps them close, and sampled recall.

    `metric` is euclidean, cosine, manhattan or precomputed (dense, or a sparse graph).
    """

def nearest_among(X: Matrix, known: Matrix | None, count: int, metric: str, run: Run) -> Neighbours:
    """Return the exact nearest rows of `known`, which is None for precomputed distances."""

class TsneOptions(TypedDict):
    dof: float
    angle: float
    early_exaggeration: float
    exaggeration: float
    learning_rate: float | None
    patience: int
    min_grad_norm: float

TsneState: TypeAlias = tuple[Singles, Singles, Singles, int, float, int]
"""Positions, velocities, gains, steps taken, the least divergence seen, and its step."""

class Optimiser:
    def __init__(
        self,
        neighbours: Neighbours,
        order: Codes,
        perplexities: list[float],
        options: TsneOptions,
        run: Run,
    ) -> None: ...
    def advance(self, state: TsneState, until: int, run: Run) -> tuple[TsneState, bool]:
        """Return the state after step `until`, or earlier with True if it has converged."""

    def divergence(self, positions: Singles, run: Run) -> float: ...

def tsne_place(
    neighbours: Neighbours, fitted: Singles, options: TsneOptions, run: Run
) -> Singles: ...
def tsne_repulsion(positions: Singles, dof: float, angle: float, run: Run) -> tuple[Singles, float]:
    """Return the repulsion before it is normalised, and the normaliser."""

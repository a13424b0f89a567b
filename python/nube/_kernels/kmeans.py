"""k-means and mini-batch k-means."""

from dataclasses import dataclass

from .. import _nube
from .arrays import Doubles, Floats, Labels, Matrix
from .runtime import RunSettings

kmeans_distances = _nube.kmeans_distances
kmeans_labels = _nube.kmeans_labels
kmeans_plusplus = _nube.kmeans_plusplus


@dataclass(frozen=True, eq=False)
class KMeansOptions:
    clusters: int
    seeding: str | list[Doubles]  # A method's name, or the centres of each start.
    restarts: int
    max_iter: int
    tolerance: float
    seed: int
    cosine: bool = False
    accelerate: bool = True
    refine: bool = False
    max_samples: int | None = None
    size_min: int | None = None
    size_max: int | None = None


@dataclass(frozen=True)
class Schedule:
    batch_size: int
    init_size: int
    max_no_improvement: int | None
    reassignment_ratio: float | None
    compute_labels: bool


@dataclass(frozen=True, eq=False)
class Clustering:
    centres: Floats
    labels: Labels
    inertia: float
    iterations: int


@dataclass(frozen=True, eq=False)
class BatchState:
    """What one mini-batch step hands to the next."""

    centres: Doubles
    counts: Doubles
    rows_since_reassignment: int


@dataclass(frozen=True, eq=False)
class BatchFit:
    clustering: Clustering
    state: BatchState


@dataclass(frozen=True, eq=False)
class Costs:
    """Each row's nearest centre, and its squared distance or one minus its cosine."""

    labels: Labels
    costs: Doubles


@dataclass(frozen=True, eq=False)
class Totals:
    """Each cell's mean (its centre, if it is empty) and weight."""

    means: Doubles
    weights: Doubles
    inertia: float


@dataclass(frozen=True, eq=False)
class Nearest:
    """Each row's few nearest centres, nearest first."""

    distances: Floats
    labels: Labels


def kmeans_fit(
    X: Matrix, weights: Doubles | None, options: KMeansOptions, run: RunSettings
) -> Clustering:
    return Clustering(**_nube.kmeans_fit(X, weights, options, run))


def kmeans_costs(X: Matrix, centres: Floats, cosine: bool, run: RunSettings) -> Costs:
    return Costs(**_nube.kmeans_costs(X, centres, cosine, run))


def kmeans_nearest(X: Matrix, centres: Floats, cosine: bool, n: int, run: RunSettings) -> Nearest:
    return Nearest(**_nube.kmeans_nearest(X, centres, cosine, n, run))


def kmeans_totals(
    X: Matrix, weights: Doubles | None, centres: Floats, cosine: bool, run: RunSettings
) -> Totals:
    return Totals(**_nube.kmeans_totals(X, weights, centres, cosine, run))


def minibatch_fit(
    X: Matrix, weights: Doubles | None, options: KMeansOptions, schedule: Schedule, run: RunSettings
) -> BatchFit:
    fit = _nube.minibatch_fit(X, weights, options, schedule, run)
    return BatchFit(Clustering(**fit["clustering"]), BatchState(**fit["state"]))


def minibatch_step(
    X: Matrix,
    weights: Doubles | None,
    state: BatchState | None,
    options: KMeansOptions,
    schedule: Schedule,
    run: RunSettings,
) -> BatchState:
    return BatchState(**_nube.minibatch_step(X, weights, state, options, schedule, run))

"""The records that the kernels take and return. The extension finds their fields by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from .arrays import Codes, Doubles, Floats, Integers, Labels, Singles

Solver: TypeAlias = Literal["auto", "covariance", "gram", "full", "iterative"]


class RunSettings(Protocol):
    """What a kernel reads of a `nube._base.runtime.Run`."""

    threads: int | None
    progress: Callable[[str, int, int], None] | None


@dataclass(frozen=True)
class SimdLevels:
    in_use: str
    available: list[str]


@dataclass(frozen=True, eq=False)
class ColumnStatistics:
    """One value a column. A spread is the root of the weighted sum of squared deviations."""

    counts: Doubles
    lowest: Doubles
    highest: Doubles
    means: Doubles
    spreads: Doubles


@dataclass(frozen=True, eq=False)
class Moments:
    """The total weight, and the scatter matrix of `(X - means) * scales`."""

    weight: float
    means: Doubles
    scales: Doubles
    scatter: Doubles


@dataclass(frozen=True)
class PcaOptions:
    components: int  # From 0 to the number of columns; those past the rank get deviation 0.
    scale: bool = False  # A constant column is left unscaled.
    solver: Solver = "auto"
    tolerance: float | None = None
    seed: int = 0
    centre: bool = True


@dataclass(frozen=True, eq=False)
class Support:
    """The columns in which some axes are held, or None for all. The axes are zero in the others."""

    columns: Codes | None
    width: int

    def pick(self, values: Doubles) -> Doubles:
        return values if self.columns is None else values[self.columns]

    def widen(self, held: Doubles) -> Doubles:
        return held if self.columns is None else np.asarray(self.widen_as(held, held.dtype))

    def widen_as(self, held: Doubles, dtype: DTypeLike) -> Floats:
        """Always a new array."""
        if self.columns is None:
            return held.astype(dtype)
        wide = np.zeros((len(held), self.width), dtype)
        for row, values in zip(wide, held.astype(dtype), strict=True):
            row[self.columns] = values
        return wide


@dataclass(frozen=True, eq=False)
class Decomposition:
    means: Doubles
    column_deviations: Doubles
    held_axes: Doubles  # As rows.
    held_columns: Codes | None
    deviations: Doubles  # Along the axes.
    solver: Solver  # The one that gave the result.

    @property
    def support(self) -> Support:
        return Support(self.held_columns, len(self.means))

    @property
    def axes(self) -> Doubles:
        return self.support.widen(self.held_axes)


@dataclass(frozen=True, eq=False)
class SingularAxes:
    """A truncated SVD. Its deviations divide by the number of rows."""

    axes: Floats  # As rows.
    singular_values: Doubles
    deviations: Doubles  # Of the scores.
    total_deviation: float  # The root of the sum of the columns' variances.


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


@dataclass(frozen=True, eq=False)
class Edges:
    """A network as compressed sparse rows. A merged one's ends are in no order."""

    starts: Integers
    ends: Labels
    weights: Singles
    strengths: Doubles  # Of each node's edges, with those that were merged into it.


@dataclass(frozen=True)
class LeidenOptions:
    resolution: float
    iterations: int
    seed: int


@dataclass(frozen=True)
class UmapOptions:
    b: float  # The curve's `a` is 1, and the caller scales the map.
    epochs: int
    learning_rate: float
    repulsion: float  # repulsion_strength times negative_sample_rate.
    seed: int


@dataclass(frozen=True)
class TsneOptions:
    dof: float
    angle: float
    early_exaggeration: float
    exaggeration: float
    learning_rate: float | None
    patience: int
    min_grad_norm: float
    shortcuts: bool


@dataclass(frozen=True, eq=False)
class TsneState:
    """All that the next step of gradient descent depends on."""

    positions: Singles
    velocities: Singles
    gains: Singles
    steps: int
    least_divergence: float
    best_step: int  # At which the least divergence was seen.


@dataclass(frozen=True, eq=False)
class Advance:
    state: TsneState
    converged: bool


@dataclass(frozen=True, eq=False)
class Repulsion:
    forces: Singles  # Not yet divided by the normaliser.
    normaliser: float


@dataclass(frozen=True, eq=False)
class Encoding:
    codes: Codes  # Each label's position in `distinct`.
    distinct: Integers  # Ascending.


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of a contingency table that are above zero, in row-major order."""

    first: Codes  # The row.
    second: Codes  # The column.
    counts: Integers


@dataclass(frozen=True)
class Agreement:
    pairs_in_both: int  # Unordered pairs of rows that share a label.
    pairs_in_first: int
    pairs_in_second: int
    first_entropy: float  # In nats, as is the information.
    second_entropy: float
    information: float
    expected_information: float  # NaN unless asked for.
    majority: int  # Rows in the commonest first label of their second label.


@dataclass(frozen=True)
class Dispersion:
    within: float  # The squared error about the clusters' means; infinity if it overflows.
    ratio: float  # The between-cluster sum of squares over it; infinity or NaN if it is zero.

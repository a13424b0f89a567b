"""Scores of clusterings and maps."""

from dataclasses import dataclass

from .. import _nube
from .arrays import Codes, Integers, Matrix
from .runtime import RunSettings

davies_bouldin = _nube.davies_bouldin
rank_penalty = _nube.rank_penalty
silhouettes = _nube.silhouettes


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


def encode_labels(labels: Integers, run: RunSettings) -> Encoding:
    return Encoding(**_nube.encode_labels(labels, run))


def contingency(first: Codes, second: Codes, run: RunSettings) -> Cells:
    return Cells(**_nube.contingency(first, second, run))


def agreement(cells: Cells, expected: bool, run: RunSettings) -> Agreement:
    return Agreement(**_nube.agreement(cells, expected, run))


def dispersion(X: Matrix, codes: Codes, run: RunSettings) -> Dispersion:
    return Dispersion(**_nube.dispersion(X, codes, run))

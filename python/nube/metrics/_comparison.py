"""The formulas that compare two labellings, from one pass over their contingency table."""

import math
from collections.abc import Callable

from numpy.typing import ArrayLike

from .. import _kernels
from .._base.runtime import Run
from ._contingency import cross_tabulate

AVERAGES: dict[str, Callable[[float, float], float]] = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: math.sqrt(a * b),
    "min": min,
    "max": max,
}


class Comparison:
    """Classes against clusters. Pair counts are Python integers, so their products are exact."""

    def __init__(self, cells: _kernels.Cells, run: Run, *, expected: bool = False) -> None:
        sums = _kernels.agreement(cells, expected, run)
        self.rows = int(cells.counts.sum())
        self.majority = sums.majority
        self.information = sums.information
        self.expected_information = sums.expected_information
        self.class_entropy = sums.first_entropy
        self.cluster_entropy = sums.second_entropy
        # Counts of pairs of rows, by whether they share a class, a cluster, both or neither.
        self.pairs = math.comb(self.rows, 2)
        self.both = sums.pairs_in_both
        self.class_only = sums.pairs_in_first - self.both
        self.cluster_only = sums.pairs_in_second - self.both
        self.neither = self.pairs - self.both - self.class_only - self.cluster_only
        self.in_class, self.in_cluster = sums.pairs_in_first, sums.pairs_in_second
        self.identical = self.class_only == self.cluster_only == 0

    @classmethod
    def of(
        cls, labels_true: ArrayLike, labels_pred: ArrayLike, *, expected: bool = False
    ) -> "Comparison":
        run = Run()
        _, _, cells = cross_tabulate(labels_true, labels_pred, run)
        return cls(cells, run, expected=expected)

    def purity(self) -> float:
        return self.majority / self.rows if self.rows else 1.0

    def rand(self) -> float:
        return 1.0 if self.identical else (self.both + self.neither) / self.pairs

    def adjusted_rand(self) -> float:
        if self.identical:
            return 1.0
        chance = 2 * self.in_class * self.in_cluster
        most = (self.in_class + self.in_cluster) * self.pairs
        return (2 * self.both * self.pairs - chance) / (most - chance)

    def fowlkes_mallows(self) -> float:
        return math.sqrt(self.both**2 / (self.in_class * self.in_cluster)) if self.both else 0.0

    def homogeneity(self) -> float:
        return self._share_of(self.class_entropy) if self.cluster_only else 1.0

    def completeness(self) -> float:
        return self._share_of(self.cluster_entropy) if self.class_only else 1.0

    def v_measure(self, beta: float = 1.0) -> float:
        homogeneity, completeness = self.homogeneity(), self.completeness()
        divisor = beta * homogeneity + completeness
        return (1 + beta) * homogeneity * completeness / divisor if divisor else 0.0

    def normalized_information(self, average: str = "arithmetic") -> float:
        return 1.0 if self.identical else self._share_of(self._mean_entropy(average))

    def adjusted_information(self, average: str = "arithmetic") -> float:
        if self.identical:
            return 1.0
        # If either labelling has one group or only singletons, every permutation scores the same.
        if {self.in_class, self.in_cluster} & {0, self.pairs}:
            return 0.0
        chance = self.expected_information
        return min((self.information - chance) / (self._mean_entropy(average) - chance), 1.0)

    def _mean_entropy(self, average: str) -> float:
        return AVERAGES[average](self.class_entropy, self.cluster_entropy)

    def _share_of(self, entropy: float) -> float:
        return min(self.information / entropy, 1.0) if entropy else 0.0

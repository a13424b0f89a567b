"""Measures how well each rung's partition recurs on the other rungs."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from ... import _kernels
from ..._base.runtime import Run
from ..._kernels import Codes, Integers
from .graph import Groups
from .ladder import WINDOW, Rung

# Two partitions that agree this well are the same one.
_SAME = 0.95


@dataclass(frozen=True, eq=False)
class Candidate:
    rung: Rung
    stability: float  # The mean agreement with the rungs around it.
    best_agreement: float  # The highest of those.
    persistence: int  # How many rungs in a row have this partition.


def candidates(graph: Groups, rungs: list[Rung], counted: Integers, least: int) -> list[Candidate]:
    """Compare the rungs on the `counted` nodes. The result is coarse to fine, the pieces first."""

    @cache
    def compare(finer: Rung, coarser: Rung) -> float:
        first, second = (rung.partition.labels[counted] for rung in (finer, coarser))
        return max(0, _adjusted_rand(first, second, graph.run))

    def agreement(first: int, second: int) -> float:
        """Nothing agrees with a rung above the top one, and the pieces hold below the last."""
        first, second = sorted(min(at, len(rungs) - 1) for at in (first, second))
        return compare(rungs[first], rungs[second]) if first >= 0 else 0.0

    def persistence(at: int) -> int:
        sides = range(at - 1, -1, -1), range(at + 1, len(rungs))
        runs = (takewhile(lambda other: agreement(at, other) >= _SAME, side) for side in sides)
        return 1 + sum(1 for run in runs for _ in run)

    pieces = rungs.index(rungs[-1])
    found = [Candidate(rungs[pieces], 1.0, 1.0, persistence(pieces))]
    for at in reversed(range(pieces)):
        labels = rungs[at].partition.labels
        # Clusters that are too small will be joined to others, however well they recur.
        kept = float((graph.sizes_of(labels) >= least)[labels[counted]].mean())
        around = [kept * agreement(at, at + step) for step in range(-WINDOW, WINDOW + 1) if step]
        found.append(Candidate(rungs[at], sum(around) / len(around), max(around), persistence(at)))
    return found


def _adjusted_rand(first: Codes, second: Codes, run: Run) -> float:
    sums = _kernels.agreement(_kernels.contingency(first, second, run), False, run)
    both, one, other = sums.pairs_in_both, sums.pairs_in_first, sums.pairs_in_second
    if both == one == other:
        return 1.0
    chance = one * other / math.comb(len(first), 2)
    return (both - chance) / ((one + other) / 2 - chance)

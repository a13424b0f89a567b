"""Greedy searches over the columns.

Each yields the score it starts from, as column -1, and then every step's column and the score
after it, until no step is left. The caller decides when to stop. Of tied columns, the leftmost
is added first and removed last.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._base import linalg
from .._kernels import Doubles, Floats

Steps: TypeAlias = Iterator[tuple[int, float]]

# A column that others explain to within this share of its variance adds nothing to them.
_DEPENDENT = 1e-9
_TIED = 1e-9


def by_model(score: Callable[[NDArray[np.bool_]], float], columns: int, forward: bool) -> Steps:
    """Try every column at every step. `score` takes a mask of the columns to use."""
    used = np.full(columns, not forward)
    yield -1, -np.inf if forward else score(used)
    for _ in range(columns if forward else columns - 1):
        candidates = np.flatnonzero(used != forward)[:: 1 if forward else -1]
        scores = [score(used ^ (np.arange(columns) == column)) for column in candidates]
        best = int(candidates[np.argmax(scores)])
        used[best] = forward
        yield best, max(scores)


def adding_variance(correlations: Doubles, shares: Doubles) -> Steps:
    """Score by the share of the table's variance that regression on the chosen columns explains.

    `shares` are the columns' own shares. `residual` is the covariance of what is unexplained.
    """
    residual, chosen, explained = correlations.copy(), np.zeros(len(shares), dtype=bool), 0.0
    yield -1, -np.inf
    for _ in shares:
        left = residual.diagonal()
        gains = np.einsum("ij,ij,j->i", residual, residual, shares)
        gains /= np.where(left > _DEPENDENT, left, np.inf)
        best = _first_best(np.where(chosen, -np.inf, gains))
        if left[best] > _DEPENDENT:
            _regress_out(residual, best)
        chosen[best] = True
        explained += float(gains[best])
        yield best, min(explained, 1.0)


def removing_variance(correlations: Doubles, shares: Doubles) -> Steps:
    """Use the same score backwards, by downdating an inverse and the regression's coefficients."""
    kept, explained = _independent(correlations), float(shares.any())
    yield -1, explained
    for column in sorted(set(range(len(shares))) - set(kept), reverse=True):
        yield column, explained
    inverse = linalg.inverse(correlations[np.ix_(kept, kept)])
    coefficients = linalg.product(inverse, correlations[kept])
    while len(kept) > 1:
        losses = np.einsum("ij,ij,j->i", coefficients, coefficients, shares) / inverse.diagonal()
        worst = len(kept) - 1 - _first_best(-losses[::-1])
        coefficients -= np.outer(inverse[worst] / inverse[worst, worst], coefficients[worst])
        _regress_out(inverse, worst)
        others = np.arange(len(kept)) != worst
        inverse, coefficients = inverse[np.ix_(others, others)], coefficients[others]
        explained -= float(losses[worst])
        yield kept.pop(worst), explained


def _independent(correlations: Doubles) -> list[int]:
    """Return columns that explain all the others, by Cholesky's method with pivoting."""
    residual, columns = correlations.copy(), []
    while residual.diagonal().max() > _DEPENDENT:
        columns.append(_first_best(residual.diagonal()))
        _regress_out(residual, columns[-1])
    return sorted(columns)


def _regress_out(matrix: Floats, column: int) -> None:
    matrix -= np.outer(matrix[column] / matrix[column, column], matrix[column])


def _first_best(values: Doubles) -> int:
    return int(np.argmax(values >= values.max() - _TIED * abs(values.max())))

"""Reference data with no clusters, drawn from a Gaussian copula (Hennig and Lin 2015).

The draws keep the table's correlations and its discrete values, whose spacing is called a step.
Ratings, yes-or-no answers and categories have few distinct rows, which would look like tight
clusters if they were compared with continuous reference data.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._base.runtime import interruptible
from ..._kernels import Doubles, Matrix

MOST_COLUMNS = 200  # With more columns, one column's discreteness hardly affects distances.
_MOST_RATINGS = 12
_MOST_STEPS = 64
_ROWS_A_STEP = 3
_LEAST_STEPPED_SHARE = 0.02
_CALIBRATIONS = 6
_QUANTILES = 40
# Correlations are shrunk by this factor. Perfectly correlated columns are a sign of clusters, which
# the reference data must not reproduce.
_MOST_SHARED = 0.98


class Origin(NamedTuple):
    """The original, possibly discrete columns, and the map from them to the clustered points."""

    columns: Callable[[NDArray[np.intp]], Matrix]  # Of the rows at these positions.
    to_points: Callable[[Doubles], Matrix]


class Copula:
    def __init__(self, X: Doubles, origin: Origin, random: np.random.Generator) -> None:
        self.X, self.to_points, self.random = X, origin.to_points, random
        self.ordered = interruptible(np.sort, X, axis=0)
        rises = np.diff(self.ordered, axis=0)
        levels = 1 + np.count_nonzero(rises, axis=0)
        self.stepped = (levels > 1) & (levels <= min(_MOST_STEPS, len(X) / _ROWS_A_STEP))
        self.is_rating = self.stepped & (levels <= _MOST_RATINGS)
        self.steps = np.where(self.stepped, np.where(rises > 0, rises, np.inf).min(axis=0), 0)
        self.two_valued = levels == 2

    @staticmethod
    def of(origin: Origin, rows: NDArray[np.intp], random: np.random.Generator) -> Copula | None:
        """Return the copula, or None if discrete columns hold too little of the variance."""
        columns: Any = origin.columns(rows)
        if columns.shape[1] > MOST_COLUMNS:
            return None
        X = np.asarray(columns.toarray() if sparse.issparse(columns) else columns, np.float64)
        copula, variances = Copula(X, origin, random), _centred(X).var(axis=0)
        matter = variances[copula.stepped].sum() > _LEAST_STEPPED_SHARE * variances.sum()
        return copula if matter else None

    @cached_property
    def dithered(self) -> Doubles:
        """The columns, with each value spread evenly over its step."""
        return self.X + self.steps * self.random.uniform(-0.5, 0.5, self.X.shape)

    def draw(self) -> Matrix:
        return self.to_points(self._with_margins(self._noise() @ self._root))

    @cached_property
    def _root(self) -> Doubles:
        """The square root of the latent correlations that give the table's once discretised."""
        target, noise = _correlations(self.X), self._noise()
        latent = target.copy()
        for _ in range(_CALIBRATIONS):
            latent += target - _correlations(self._with_margins(noise @ _root_of(latent)))
        return _root_of(latent)

    @cached_property
    def _margins(self) -> Doubles:
        """The sorted values to draw from. Two modes suggest clusters, so only ratings keep them."""
        margins = self.ordered.copy()
        for j in np.flatnonzero(~self.is_rating):
            # Without the dither, every tie would count as a mode, and all would merge in a spike.
            margins[:, j] = _with_one_mode(np.sort(self.dithered[:, j]))
            if step := self.steps[j]:
                low = self.ordered[0, j]
                margins[:, j] = low + step * np.round((margins[:, j] - low) / step)
        return margins

    @cached_property
    def _indicator_sets(self) -> list[list[int]]:
        """The one-hot groups: adjacent, mutually exclusive binary columns, rarest first."""
        is_set = self.ordered[0] < self.X
        runs: list[list[int]] = []
        for j in np.flatnonzero(self.two_valued).tolist():
            if runs and runs[-1][-1] == j - 1 and not is_set[is_set[:, j]][:, runs[-1]].any():
                runs[-1].append(j)
            else:
                runs.append([j])
        return [sorted(run, key=lambda j: is_set[:, j].sum()) for run in runs if len(run) > 1]

    def _noise(self) -> Doubles:
        """Normal noise, whitened if rows allow, since the target already has sampling error."""
        noise = self.random.standard_normal(self.X.shape)
        if len(noise) <= 2 * noise.shape[1]:
            return noise
        return np.asarray(noise @ np.linalg.inv(np.linalg.cholesky(noise.T @ noise)).T)

    def _with_margins(self, latent: Doubles) -> Doubles:
        """Give each column the table's values, in the order of its latent ones."""
        for run in self._indicator_sets:
            taken = np.zeros(len(latent), bool)
            for j in run:
                latent[taken, j] = -np.inf
                count = np.count_nonzero(self.ordered[:, j] > self.ordered[0, j])
                taken[np.argpartition(latent[:, j], -count)[-count:]] = True
        drawn = np.empty_like(latent)
        np.put_along_axis(drawn, interruptible(np.argsort, latent, axis=0), self._margins, axis=0)
        return drawn


def _with_one_mode(ordered: Doubles) -> Doubles:
    """Make a column unimodal with the same mean and variance, by sorting its quantiles' gaps."""
    if ordered[0] == ordered[-1]:
        return ordered
    places = np.linspace(0, 1, len(ordered))
    knots = np.linspace(0, 1, min(_QUANTILES, len(ordered)))
    centred = _centred(ordered)
    widths = np.diff(np.interp(knots, places, centred))
    mode = widths.argmin()
    widths = np.concatenate([[0], np.sort(widths[:mode])[::-1], np.sort(widths[mode:])])
    smooth = np.interp(places, knots, widths.cumsum())
    spread = centred.std() * abs(ordered - ordered.mean()).max()
    return np.asarray(ordered.mean() + (smooth - smooth.mean()) / smooth.std() * spread)


def _centred(X: Doubles) -> Doubles:
    """Return the differences from the means, scaled so that their squares cannot overflow."""
    centred = X - X.mean(axis=0)
    return np.asarray(centred / (abs(centred).max() or 1))


def _correlations(X: Doubles) -> Doubles:
    """Return the columns' correlations. A constant column has none with the others."""
    varies, correlations = np.ptp(X, axis=0) > 0, np.eye(X.shape[1])
    scaled = X[:, varies] / np.ptp(X[:, varies], axis=0)
    correlations[np.ix_(varies, varies)] = np.corrcoef(scaled, rowvar=False)
    return correlations


def _root_of(correlations: Doubles) -> Doubles:
    """Return the symmetric square root, with the eigenvalues clipped at 0 and shrunk toward 1."""
    values, vectors = np.linalg.eigh(correlations)
    values = _MOST_SHARED * np.maximum(values, 0) + 1 - _MOST_SHARED
    return np.asarray(vectors * np.sqrt(values) @ vectors.T)

"""How many components to keep."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.special import gammaln

from ..._base import linalg
from ..._kernels import Doubles, Floats
from .spectrum import Spectrum

_RULES = ("mle", "kaiser", "parallel")
# If a table has more components than this, the number computed doubles until it is enough.
_MOST_AT_ONCE = 1000
_FIRST_REQUEST = 32
_PARALLEL_DRAWS = 100
_PARALLEL_QUANTILE = 0.95
_MOST_PARALLEL_CELLS = 25_000_000


def check_request(n_components: Any, rows: int, columns: int) -> int | float | str:
    """Return `n_components` as a count, a share or a rule that a table of this shape can meet."""
    most = min(rows, columns)
    if n_components is None:
        return most
    if isinstance(n_components, Integral) and int(n_components) >= 0:
        if int(n_components) > most:
            raise ValueError(
                f"n_components={n_components} is more than X has: the most is "
                f"min(n_samples={rows}, n_features={columns})"
            )
        return int(n_components)
    if isinstance(n_components, Real) and 0 < float(n_components) < 1:
        return float(n_components)
    if not isinstance(n_components, str) or n_components not in _RULES:
        raise ValueError(
            "n_components must be None, a count, a share of the variance between 0 and 1, or one "
            f"of {', '.join(map(repr, _RULES))}; got {n_components!r}"
        )
    if n_components == "mle" and rows < columns:
        raise ValueError(
            f"n_components='mle' needs n_samples >= n_features; got {rows} and {columns}"
        )
    if n_components == "parallel" and most * columns > _MOST_PARALLEL_CELLS:
        raise ValueError(
            f"n_components='parallel' would simulate {most} x {columns} tables, which is too "
            "large; give a count, a share of the variance or 'kaiser'"
        )
    return n_components


def solve_for(
    request: int | float | str,
    solve: Callable[[int], Spectrum],
    most: int,
    seed: int,
    *,
    sparing: bool = False,
) -> tuple[Spectrum, int]:
    """Return enough components to meet the request, and how many of them it keeps.

    `solve(count)` returns at least `count` leading components, of the `most` that there are.
    With `sparing`, `count` starts small and doubles, even if `most` is small.
    """
    if isinstance(request, int):
        return solve(request), request
    if request in ("mle", "parallel"):
        spectrum = solve(most)
        return spectrum, max(_minka(spectrum) if request == "mle" else _horn(spectrum, seed), 1)
    wanted = min(most, _FIRST_REQUEST) if sparing or most > _MOST_AT_ONCE else most
    while True:
        spectrum = solve(wanted)
        found = spectrum.count
        count = (
            _kaiser(spectrum) if isinstance(request, str) else _count_for_share(spectrum, request)
        )
        if found == most or count < found:
            return spectrum, int(np.clip(count, 1, found))
        wanted = min(max(2 * found, count + 1), most)


def _count_for_share(spectrum: Spectrum, share: float) -> int:
    """The fewest components that pass the share; a lower bound if those found fall short."""
    shares = spectrum.shares[spectrum.shares > 0]
    reached = np.cumsum(shares)
    if len(shares) == spectrum.count and reached[-1] <= share:
        return len(shares) + int(min((share - reached[-1]) / shares[-1], spectrum.most)) + 1
    return min(int(np.searchsorted(reached, share, side="right")) + 1, len(shares))


def _kaiser(spectrum: Spectrum) -> int:
    """Count the components that vary more than the average column that varies at all."""
    varying = np.count_nonzero(spectrum.varying)
    return int(np.count_nonzero(spectrum.shares * varying > 1 + 1e-9))


def _horn(spectrum: Spectrum, seed: int) -> int:
    """Count the leading components that beat those of independent normal columns (Horn 1965)."""
    shares = spectrum.column_shares[spectrum.varying & (spectrum.column_shares > 0)]
    return beating_chance(spectrum.shares[: spectrum.most], shares, spectrum.sample.weight, seed)


def beating_chance(shares: Floats, column_shares: Doubles, rows: float, seed: int) -> int:
    """Count the leading shares that beat those of independent columns with these variances."""
    if len(column_shares) < 2:
        return len(column_shares)
    random = np.random.default_rng(seed)
    freedom = max(round(rows) - 1, 1)
    draws = [_chance_shares(column_shares, freedom, random) for _ in range(_PARALLEL_DRAWS)]
    chance = np.quantile(draws, _PARALLEL_QUANTILE, axis=0)[: len(shares)]
    return int(np.cumprod(shares[: len(chance)] > chance).sum())


def _chance_shares(column_shares: Doubles, freedom: int, random: np.random.Generator) -> Doubles:
    """Draw the eigenvalues of independent columns that have these variances.

    The covariance is drawn by Bartlett's decomposition, whose cost does not depend on the rows.
    """
    rank = min(len(column_shares), freedom)
    factor = np.tril(random.standard_normal((len(column_shares), rank)))
    np.fill_diagonal(factor, np.sqrt(random.chisquare(float(freedom) - np.arange(rank))))
    factor *= (np.sqrt(column_shares) / np.linalg.norm(factor, axis=1))[:, None]
    return linalg.eigenvalues(linalg.product(factor.T, factor))


def _minka(spectrum: Spectrum) -> int:
    """The rank with most evidence: Minka 2000, "Automatic choice of dimensionality for PCA"."""
    values, rows, columns = spectrum.shares, spectrum.sample.weight, len(spectrum.means)
    rank = len(np.trim_zeros(spectrum.resolved, "b"))
    if rank < columns or columns == 1:
        # With no residual variance, the evidence for the exact rank is infinite.
        return rank
    ranks = np.arange(1, columns)
    left = columns - ranks
    noise = np.cumsum(values[::-1])[::-1][1:] / left
    angles = columns * ranks - ranks * (ranks + 1) / 2
    halves = (left + 1) / 2
    prior = np.cumsum(gammaln(halves) - halves * np.log(np.pi) - np.log(2))
    likelihood = -rows / 2 * (np.cumsum(np.log(values[:-1])) + left * np.log(noise))
    with np.errstate(divide="ignore", invalid="ignore"):
        below = [np.log(values[k - 1] - values[k:]).sum() for k in ranks]
        among = [np.log(1 / values[k - 1] - 1 / values[: k - 1]).sum() for k in ranks]
        across = [np.log(1 / noise[k - 1] - 1 / values[:k]).sum() for k in ranks]
        curvature = np.cumsum(below) + np.cumsum(among) + left * np.array(across)
    evidence = prior + likelihood - (curvature + (angles + ranks) * np.log(rows / (2 * np.pi))) / 2
    # Tied eigenvalues make Laplace's approximation infinite, so those ranks are skipped.
    return int(ranks[np.argmax(np.where(np.isfinite(evidence), evidence, -np.inf))])

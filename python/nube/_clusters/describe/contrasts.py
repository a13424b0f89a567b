"""Each cluster against all rows, one column at a time: Lebart's test values."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtri_exp

from ..._base.runtime import interruptible
from ..._data.mixed import Categories
from ..._kernels import Codes, Doubles

_NEGLIGIBLE = 1e-17


class Contrast(NamedTuple):
    """Arrays that broadcast to (categories, clusters). A column of numbers has one row."""

    value: Doubles
    overall: Doubles
    deviation: Doubles
    effect_size: Doubles
    rank_effect: Doubles
    test_value: Doubles


def of_numbers(values: Doubles, labellings: list[Codes]) -> list[Contrast]:
    """Compare means, over the rows that have a value. The labellings share one ranking."""
    present = ~np.isnan(values)
    if not len(values := values[present]):
        blanks = (np.zeros((3, 1, labels.max() + 1)) for labels in labellings)
        return [Contrast(*blank * np.nan, *blank) for blank in blanks]
    levels, places, counts = interruptible(
        np.unique, values, return_inverse=True, return_counts=True
    )
    unit = 2.0 ** (np.frexp(abs(levels[[0, -1]]).max())[1] - 1)  # So that no square overflows.
    values, ranks = values / unit, (counts.cumsum() - counts / 2)[places]
    mean, deviation, rank_deviation = values.mean(), values.std(), ranks.std()
    offsets, rows, varies = (values - mean, ranks - ranks.mean()), len(values), len(levels) > 1

    def compared(labels: Codes) -> Contrast:
        clusters, k = labels[present].astype(np.intp), int(labels.max()) + 1
        sizes = np.bincount(clusters, minlength=k)[None]
        shifts, rank_shifts = (
            np.bincount(clusters, x, k) / np.where(sizes > 0, sizes, np.nan) for x in offsets
        )
        effect = np.nan_to_num(shifts / (deviation if varies else np.inf))
        rank_effect = np.nan_to_num(rank_shifts / (rank_deviation if varies else np.inf))
        test = effect * np.sqrt(sizes * (rows - 1) / np.where(sizes < rows, rows - sizes, np.inf))
        spread = deviation * varies * unit
        return Contrast((mean + shifts) * unit, mean * unit, spread, effect, rank_effect, test)

    return [compared(labels) for labels in labellings]


def of_categories(column: Categories, clusters: Codes) -> Contrast:
    """Compare shares, by the hypergeometric law."""
    k = int(clusters.max()) + 1
    cells = column.codes.astype(np.intp) * k + clusters
    counts = np.bincount(cells, minlength=len(column.levels) * k).reshape(-1, k)
    return of_counts(counts, counts.sum(axis=0))


def of_counts(counts: np.ndarray, sizes: np.ndarray) -> Contrast:
    """`counts` has a row for each category or word, and a column for each cluster."""
    totals, rows = counts.sum(axis=1, keepdims=True), sizes.sum()
    shares, overall = counts / sizes, totals / rows
    deviation = np.sqrt(overall * (1 - overall))
    effect = (shares - overall) / np.where(deviation > 0, deviation, np.inf)
    # The 2 x 2 table, with its columns ordered so that the first cell is above its expected count.
    inside, outside = (counts, sizes - counts), (totals - counts, rows - sizes - totals + counts)
    is_over = shares > overall
    a, b = np.where(is_over, inside, inside[::-1])
    c, d = np.where(is_over, outside, outside[::-1])
    tails = _log_mid_tail(*(cell.ravel().astype(np.float64) for cell in (a, b, c, d)))
    test = abs(ndtri_exp(tails)).reshape(counts.shape) * np.where(is_over, 1, -1)
    return Contrast(shares, overall, deviation, effect, effect, test)


def _log_mid_tail(a: Doubles, b: Doubles, c: Doubles, d: Doubles) -> Doubles:
    """Return the log of P(A > a) + P(A = a) / 2 for tables [[a, b], [c, d]] with fixed margins.

    In large tables the chance itself underflows, and SciPy's logarithm sums the whole tail.
    """
    margins = sum(gammaln(x + 1) for x in (a + b, c + d, a + c, b + d))
    log_first = margins - sum(gammaln(x + 1) for x in (a, b, c, d, a + b + c + d))
    total, term, live, step = np.full(len(a), 0.5), np.ones(len(a)), np.arange(len(a)), 0
    while len(live):
        term *= (b[live] - step) * (c[live] - step) / ((a[live] + step + 1) * (d[live] + step + 1))
        total[live] += term
        live, term, step = live[term > _NEGLIGIBLE], term[term > _NEGLIGIBLE], step + 1
    return np.asarray(log_first + np.log(total))

"""Finds the columns that are worked out from others, such as totals and bands."""

import numpy as np
import polars as pl

from .._base.wording import listing, percent
from .sampling import some_rows
from .spelling import option

_MOST_TERMS = 200
_ROWS_A_TERM = 2
_SPARE_ROWS = 10
_MOST_UNEXPLAINED = 0.01
_LEAST_RELIEF = 10
_LEAST_WEIGHT = 0.05  # Of the greatest, for a column to count as a part.
_RIDGE = 1e-9
_MOST_GAPS = 0.15  # Of the number's range.
_ROWS_A_BAND = 10


def derived_columns(observed: pl.DataFrame) -> dict[str, str]:
    """Return a warning for each number that the other columns add up to, with some weights."""
    if observed.width > _MOST_TERMS:
        return {}
    sample = observed[some_rows(*observed.shape)].drop_nulls()
    terms = [(column.name, values) for column in sample for values in _terms(column)]
    if not 2 < len(terms) <= min(_MOST_TERMS, (sample.height - _SPARE_ROWS) / _ROWS_A_TERM):
        return {}
    names = np.array([name for name, _ in terms], object)
    is_number = np.array([sample[name].dtype.is_numeric() for name in names])
    correlations = np.corrcoef([values for _, values in terms]) + _RIDGE * np.eye(len(terms))
    found, live = {}, np.ones(len(terms), bool)
    in_series = np.zeros(len(terms), bool)
    for _ in range(is_number.sum()):
        # The diagonal holds the variance inflation factors, of which a total's is the greatest.
        precision = _inverse(correlations, live)
        inflation = precision.diagonal()
        j = int(np.argmax(inflation * is_number))
        unexplained = (sample.height - 1) / (sample.height - live.sum()) / max(inflation[j], 1)
        if unexplained > _MOST_UNEXPLAINED:
            break
        live[j] = False
        weights = abs(precision[j]) * live
        parts = weights > _LEAST_WEIGHT * weights.max()
        # In a smooth series each column follows from its neighbours, and still does without one.
        relief = inflation[j] / _inverse(correlations, live).diagonal()[parts].max()
        sources = [*dict.fromkeys(names[parts])]
        if relief < _LEAST_RELIEF:
            in_series |= parts
        elif len(sources) > 1 and not in_series[j]:
            found[names[j]] = (
                f"{names[j]} looks derived: {listing(sources, 4)} account for "
                f"{percent(1 - unexplained)} of it, so they count twice. To leave it out, pass "
                f"{option('describe', names[j])}."
            )
    return found


def banded_number(cells: pl.Series, numbers: pl.DataFrame) -> str | None:
    """Return the column of which these categories are only bands, as age groups are of ages."""
    if not 0 < numbers.width <= _MOST_TERMS:
        return None
    rows = some_rows(*numbers.shape)
    for column in numbers:
        pairs = pl.DataFrame({"band": cells.gather(rows), "x": column.gather(rows)}).drop_nulls()
        ranges = pairs.group_by("band").agg(low=pl.min("x"), high=pl.max("x")).sort("low")
        low, high = ranges["low"].to_numpy(), ranges["high"].to_numpy()
        gaps = low[1:] - high[:-1]
        # Wide gaps between them would be groups, which the categories rightly tell.
        is_cut = len(gaps) and (gaps >= 0).all() and gaps.sum() < _MOST_GAPS * (high[-1] - low[0])
        if is_cut and pairs.height >= _ROWS_A_BAND * ranges.height:
            return column.name
    return None


def _terms(column: pl.Series) -> list[np.ndarray]:
    if column.n_unique() < 2:
        return []
    if column.dtype.is_numeric():
        values = column.to_numpy().astype(np.float64)
        return [values / abs(values).max()]
    levels = column.unique().sort()[1 : _MOST_TERMS + 2]
    return [(column == level).to_numpy().astype(np.float64) for level in levels]


def _inverse(correlations: np.ndarray, live: np.ndarray) -> np.ndarray:
    inverse = np.zeros_like(correlations)
    inverse[np.ix_(live, live)] = np.linalg.inv(correlations[np.ix_(live, live)])
    return inverse

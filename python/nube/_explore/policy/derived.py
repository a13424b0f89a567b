"""Finds the columns that are worked out from others, such as totals."""

import numpy as np
import polars as pl

_MOST_TERMS = 200
_ROWS_A_TERM = 2
_SPARE_ROWS = 10
_MOST_UNEXPLAINED = 0.01
_LEAST_RELIEF = 10
_LEAST_WEIGHT = 0.05  # Of the greatest, for a column to count as a part.
_RIDGE = 1e-9


def derived_columns(sample: pl.DataFrame) -> dict[str, list[str]]:
    """Return each number that other columns add up to, with some weights, and those columns."""
    if sample.width > _MOST_TERMS:
        return {}
    sample = sample.drop_nulls()
    terms = [(column.name, values) for column in sample for values in _terms(column)]
    if not 2 < len(terms) <= min(_MOST_TERMS, (sample.height - _SPARE_ROWS) / _ROWS_A_TERM):
        return {}
    names = np.array([name for name, _ in terms], object)
    is_number = np.array(
        [sample[name].n_unique() > 2 and sample[name].dtype.is_float() for name in names]
    )
    correlations = np.corrcoef([values for _, values in terms]) + _RIDGE * np.eye(len(terms))
    found, live = {}, np.ones(len(terms), bool)
    in_series = np.zeros(len(terms), bool)
    while (is_number & live).any():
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
        # Among shares of a whole, none is more derived than the others.
        are_shares = (precision[j, parts] > 0).all()
        sources = [*dict.fromkeys(names[parts])]
        if relief < _LEAST_RELIEF:
            in_series |= parts
        elif len(sources) > 1 and not in_series[j] and not are_shares:
            found[names[j]] = sources
    return found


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

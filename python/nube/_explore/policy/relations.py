"""Measures how columns go together, so that one fact is not counted many times."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ..._base.wording import listing
from ..prepare.coding import fewest_in_category
from ..privacy import common_levels
from .look import Look

_SAME_FACT = 0.95  # A canonical correlation, with numbers as ranks and categories as indicators.
_FEWEST_ROWS = 20  # Fewer can be in one order by chance.
_MOST_CODED = 5_000
_MOST_ROWS = 5_000


class Associations(NamedTuple):
    """Matrices over the columns, from 0 to 1, with zeros on their diagonals."""

    strongest: np.ndarray  # The first canonical correlation, where that may be high.
    overall: np.ndarray  # Spearman's ρ, the correlation ratio or Cramér's V, as the kinds call for.


def associations(looks: list[Look]) -> Associations:
    step = -(-len(looks[0].cells) // _MOST_ROWS)
    columns = [look.variable.values.gather_every(step) for look in looks]
    bases = [*map(_basis, columns)]
    widths = np.array([basis.shape[1] for basis in bases])
    if widths.sum() > _MOST_CODED or len(columns[0]) < _FEWEST_ROWS:
        return Associations(*np.zeros((2, len(looks), len(looks))))
    coded, starts = np.hstack(bases), widths.cumsum() - widths
    products = coded.T @ coded
    # A pair is compared on the rows that both have, if those are most of the rows of each.
    filled = np.column_stack([column.is_not_null().to_numpy() for column in columns]).astype("f4")
    both = filled.T @ filled
    own = np.sqrt(np.outer(both.diagonal(), both.diagonal()))
    gain = np.where(2 * both > own, own / np.maximum(both, 1), 0)
    np.fill_diagonal(gain, 0)
    total = gain * np.sqrt(np.add.reduceat(np.add.reduceat(products**2, starts, 0), starts, 1))
    strongest, freedom = total.copy(), np.maximum(widths - 1, 1)
    fewer = np.minimum.outer(freedom, freedom)
    for a, b in np.argwhere((fewer > 1) & (total >= _SAME_FACT)):
        block = products[starts[a] : starts[a] + widths[a], starts[b] : starts[b] + widths[b]]
        strongest[a, b] = gain[a, b] * np.linalg.norm(block, 2)
    return Associations(strongest, total / np.sqrt(fewer))


def _basis(column: pl.Series) -> np.ndarray:
    """Return centred ranks or indicators, scaled so that each of their directions has length 1."""
    is_filled = column.is_not_null().to_numpy()[:, None]
    if column.dtype.is_float():
        parts = column.rank().to_numpy()[:, None]
    else:
        levels = common_levels(column, fewest_in_category(len(column)))
        marks = [(column == level).fill_null(False).to_numpy() for level in levels]
        parts = np.column_stack(marks or [np.zeros(len(column))]).astype(np.float64)
    parts = np.where(is_filled, parts, 0)
    centred = np.where(is_filled, parts - parts.sum(axis=0) / max(is_filled.sum(), 1), 0)
    lengths = np.linalg.norm(centred if column.dtype.is_float() else parts, axis=0)
    return np.asarray(centred / np.where(lengths > 0, lengths, 1), np.float32)


def decide_weights(looks: list[Look], are_scaled: bool) -> None:
    """A column that n others repeat gets 1 / (n + 1). A curve so counts once for each stretch."""
    single = [look for look in looks if are_scaled and look.is_single]
    repeated = associations(single).strongest >= _SAME_FACT if single else np.empty(0)
    twins = {look: np.flatnonzero(row) for look, row in zip(single, repeated, strict=True)}
    for look in looks:
        names = [single[j].name for j in twins.get(look, [])]
        reason = f"It shares its weight with {listing(names, 3)}, which it largely repeats."
        look.column.decide("weight", float(f"{1 / (1 + len(names)):.3g}"), reason if names else "")

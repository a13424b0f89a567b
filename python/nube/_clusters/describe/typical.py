"""Finds the rows that are typical of a cluster."""

import numpy as np
from numpy.typing import NDArray

from ... import _kernels
from ..._base.runtime import Run, interruptible
from ..._kernels import Matrix
from ..words.corpus import FEWEST_WORDS, words_of
from ..words.keywords import IN_A_NAME, Terms


def nearest_the_mean(points: Matrix, rows: NDArray[np.intp], run: Run) -> NDArray[np.intp]:
    """Order a cluster's rows by distance from their mean. The first are FactoMineR's paragons."""
    members = points[rows]
    mean = _kernels.column_statistics(members, None, run).means
    costs = _kernels.kmeans_costs(members, mean[None], False, run).costs
    return np.asarray(rows[interruptible(np.argsort, costs, kind="stable")])


def users_first(rows: NDArray[np.intp], terms: Terms, words: list[str]) -> NDArray[np.intp]:
    """Put first the texts that use a word of the name, so that those quoted bear the name out."""
    uses = terms.uses[rows][:, [*map(terms.names.index, words[:IN_A_NAME])]]
    return rows[np.argsort(np.diff(uses.indptr) == 0, kind="stable")]


def telling_rows(rows: NDArray[np.intp], texts: list[str], wanted: int) -> list[int]:
    """Return the first rows whose texts differ. Very short texts come last."""
    full, short = dict[tuple[str, ...], int](), dict[tuple[str, ...], int]()
    for row in rows.tolist():
        if len(full) >= wanted:
            break
        if words := (*words_of(texts[row]),):
            (full if len(words) >= FEWEST_WORDS else short).setdefault(words, row)
    return [*full.values(), *short.values()][:wanted]

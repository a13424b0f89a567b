"""The figures of each column, category and keyword in each cluster, and the traits among them."""

from collections.abc import Iterable
from dataclasses import fields
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtr

from ..._data.mixed import Categories
from ..._kernels import Codes
from ..words.keywords import Terms, keywords
from . import contrasts, naming
from .description import Trait

SIGNIFICANT = 0.05
_FIELDS = [field.name for field in fields(Trait)]
# Each field of a trait, with a row for each column or category and a column for each cluster.
Figures = dict[str, NDArray[Any]]


def figures_of(
    columns: Iterable[tuple[str, Any]], is_extra: NDArray[np.bool_], labellings: list[Codes]
) -> tuple[list[Figures], dict[str, list[str]]]:
    """Return the figures of each labelling, and the categories of each column."""
    # No lines at first, so that a table with no columns has every field too.
    blanks = (np.zeros((6, 0, labels.max() + 1)) for labels in labellings)
    parts = [[_lines("", [], contrasts.Contrast(*blank), False)] for blank in blanks]
    categories: dict[str, list[str]] = {}
    for (name, column), extra in zip(columns, is_extra, strict=True):
        levels: list[Any] = [None]
        categories.setdefault(name, [])
        if isinstance(column, Categories):
            levels = [naming.MISSING if level is None else level for level in column.levels]
            categories[name] += levels
            each = [contrasts.of_categories(column, labels) for labels in labellings]
        else:
            each = contrasts.of_numbers(column, labellings)
        for part, found in zip(parts, each, strict=True):
            part.append(_lines(name, levels, found, extra))
    stacked = (map(np.concatenate, zip(*part, strict=True)) for part in parts)
    return [dict(zip(_FIELDS, arrays, strict=True)) for arrays in stacked], categories


def keyword_figures(terms: Terms, codes: Codes) -> tuple[list[list[Trait]], Figures]:
    """Return each cluster's keywords, and the figures of all of them in every cluster."""
    found = keywords(terms, codes)
    lines = {term: line for line, term in enumerate(dict.fromkeys(chain(*found)))}
    members = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    counts = (members @ terms.uses[:, [*lines]]).toarray().T
    contrast = contrasts.of_counts(counts, np.bincount(codes))
    figures = dict(
        zip(
            _FIELDS,
            _lines(naming.WORDS, [terms.names[x] for x in lines], contrast, False),
            strict=True,
        )
    )
    return [_traits_at(figures, [lines[x] for x in own], j) for j, own in enumerate(found)], figures


def _lines(name: str, levels: list[Any], found: contrasts.Contrast, is_extra: bool) -> Any:
    """Return the fields of a trait, each by level and by cluster."""
    titles = np.array(name, object), np.array(levels, object)[:, None]
    return np.broadcast_arrays(*titles, *found, 2 * ndtr(-abs(found.test_value)), is_extra)


def traits_of(figures: Figures, cluster: int) -> list[Trait]:
    kept = np.flatnonzero(figures["p_value"][:, cluster] < SIGNIFICANT)
    kept = kept[np.argsort(-abs(figures["rank_effect"][kept, cluster]).round(12), kind="stable")]
    return _traits_at(figures, kept.tolist(), cluster)


def _traits_at(figures: Figures, lines: list[int], cluster: int) -> list[Trait]:
    rows = zip(*(values[lines, cluster].tolist() for values in figures.values()), strict=True)
    return [Trait(*row) for row in rows]

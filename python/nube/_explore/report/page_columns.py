"""The table's columns as the page holds them.

A column is a code for each row. The codes count through its distinct `numbers`, in order, then its
distinct `texts`, and last a gap. So the page finds ranks, ranges and matches without sorting. Texts
such as dates have `places` on a scale, and other texts belong to `categories`.
"""

from itertools import zip_longest
from typing import Any

import numpy as np
import polars as pl

from ..._base.wording import abridged_apart
from ..._clusters.describe import naming
from ..._data.mixed import MixedTable
from .. import privacy
from ..fit.profiles import Profile
from ..pipeline import Analysis
from ..plan import Kind, Role
from ..read.cells import text_of
from ..read.variables import Variable
from .packing import narrowed

MOST_BYTES = 24_000_000
_MOST_TEXT_BYTES = 16_000_000
_MOST_CELLS = 8_000_000  # That a selection can be explained by without a wait.
MOST_GROUPS = 25
_COMMONEST = 10  # These get a colour, in a column that has more groups.


def columns_that_fit(
    analysis: Analysis, profile: Profile, rows: np.ndarray
) -> list[dict[str, Any]]:
    """Return the columns that the page may hold or, if they would swell it, the most telling."""
    by_name, shaping = {each.name: each for each in analysis.variables}, profile.ranking()
    asked = [name for name, each in by_name.items() if each.plan.show or each.plan.gives_words]
    first = [
        x.name
        for x in analysis.variables
        if x.plan.names_rows or x.plan.role in (Role.TRUTH, Role.OUTCOME)
    ]
    turns = zip_longest(shaping[::2], shaping[1::2], profile.ranking(supplementary=True))
    wanted = dict.fromkeys([*asked, *first, *(x for turn in turns for x in turn if x)])
    kept: dict[str, dict[str, Any]] = {}
    room, active = MOST_BYTES, {*shaping}
    for name in wanted:
        if name not in asked and (room < len(rows) or len(kept) >= _MOST_CELLS // len(rows)):
            break
        packed = _packed(by_name[name], rows, profile.wording)
        size = sum(x.nbytes for x in packed.values() if isinstance(x, np.ndarray))
        size += sum(map(len, packed["texts"]))
        if name in asked or size <= room:
            role = "active" if name in active else "supplementary"
            kept[name], room = (
                packed | {"role": role if by_name[name].plan.is_described else None},
                room - size,
            )
        elif name in active:
            break  # A long text makes way for others, but a measurement means that it is full.
    # The described columns are called as in the clusters' sentences.
    short, titles = abridged_apart(by_name) | profile.wording.labels, profile.wording.columns
    return [
        kept[name] | {"name": name, "short": short[name], "title": titles.get(name)}
        for name in by_name
        if name in kept
    ]


def _packed(variable: Variable, rows: np.ndarray, wording: naming.Wording) -> dict[str, Any]:
    is_described, values = variable.plan.is_described, variable.readable.gather(rows)
    cells = text_of(variable.cells.gather(rows))
    if values.dtype.is_float() and (is_described or values.n_unique() > MOST_GROUPS):
        return _amounts(variable, rows, cells)
    if variable.plan.gives_words and not variable.plan.show:
        cells = _within_budget(values)
    elif variable.plan.kind is Kind.TICKS:
        cells = values.cast(pl.String)
    elif is_described:
        cells = cells.set(values.cast(pl.String).eq_missing(privacy.RARE), privacy.RARE)

    order = None if is_described else _order(cells, values)
    texts, codes = _distinct(cells, order)
    packed = {"numbers": np.empty(0), "texts": texts, "codes": narrowed(codes)}
    if order is not None:
        places = np.full(len(texts) + 1, np.nan)
        places[codes] = order.to_physical().cast(pl.Float64).to_numpy()
        return packed | {"places": places[~np.isnan(places)], "isTime": order.dtype.is_temporal()}

    categories, groups, coloured = _groups(
        cells if values.dtype == pl.Date else values, is_described
    )
    titles = [naming.MISSING if category is None else category for category in categories]
    short, group_of = abridged_apart(titles), np.zeros(len(texts) + 1, groups.dtype)
    group_of[codes] = groups
    known = wording.categories.get(variable.name, {})
    return packed | {
        "categories": categories,
        "shortCategories": [short[title] for title in titles],
        "phrases": [wording.category(variable.name, x) if x in known else x for x in titles],
        "categoryOf": narrowed(group_of),
        "coloured": coloured,
    }


def _within_budget(texts: pl.Series) -> pl.Series:
    """Halve the length that a text may have, until they all fit in their part of the page."""
    length, cut = int(texts.str.len_chars().fill_null(0).to_numpy().max()), texts
    while cut.str.len_bytes().sum() > _MOST_TEXT_BYTES:
        length //= 2
        cut = (texts.str.head(length) + "…").zip_with(texts.str.len_chars() > length, texts)
    return cut


def _amounts(variable: Variable, rows: np.ndarray, cells: pl.Series) -> dict[str, Any]:
    """Short marks among the numbers stay as they were typed, and ratings keep their words."""
    values = variable.values.gather(rows).to_numpy()
    present, is_stray = ~np.isnan(values), np.isin(rows, variable.strays)
    numbers, places = np.unique(values[present], return_inverse=True)
    strays = cells.filter(is_stray)
    texts, words = _distinct(strays if variable.plan.show else privacy.quotable(strays))
    codes = np.full(len(rows), len(numbers) + len(texts))
    codes[is_stray], codes[present] = len(numbers) + words, places
    packed = {"numbers": numbers, "texts": texts, "codes": narrowed(codes)}
    if variable.plan.kind is Kind.RATINGS:
        return packed | {"answers": [variable.plan.levels[int(rank) - 1] for rank in numbers]}
    return packed


def _distinct(text: pl.Series, order: pl.Series | None = None) -> tuple[list[str], np.ndarray]:
    """Return the different cells, by size if they are numbers, and each row's place among them."""
    order = text.cast(pl.Float64, strict=False) if order is None else order
    distinct = pl.DataFrame({"text": text, "order": order}).drop_nulls("text").unique("text")
    texts = distinct.sort("order", "text", nulls_last=True)["text"]
    codes = text.cast(pl.Enum(texts)).to_physical().cast(pl.Int64).fill_null(len(texts))
    return texts.to_list(), codes.to_numpy()


def _order(cells: pl.Series, values: pl.Series) -> pl.Series | None:
    """Return times or numbers for a column of many dates or identifiers, and else None."""
    if cells.n_unique() <= MOST_GROUPS or not values.count():
        return None
    if values.dtype == pl.Date:
        return values.cast(pl.Datetime("ms"))
    numbers = cells.cast(pl.Float64, strict=False)
    is_numbered = 2 * numbers.count() > cells.count()
    return numbers.set(~numbers.is_finite().fill_null(False), None) if is_numbered else None


def _groups(values: pl.Series, is_whole: bool) -> tuple[list[str | None], np.ndarray, list[int]]:
    """Return the categories, with None for a gap, each row's, and those that get a colour.

    Unless the list must be whole, it may hold just the commonest. The others count past its end.
    """
    values = values.cast(pl.String)
    counts = values.alias("text").drop_nulls().value_counts()
    commonest = counts.sort(["count", "text"], descending=[True, False])["text"][:_COMMONEST]
    are_many, is_listed = len(counts) > MOST_GROUPS, np.ones(len(values), bool)
    if are_many and not is_whole:
        is_listed = values.is_in(commonest.to_list()).fill_null(True).to_numpy()
    levels, codes = MixedTable(values.filter(is_listed).to_frame()).categories(0)
    groups = np.full(len(values), len(levels))
    groups[is_listed] = codes
    return levels, groups, [*map(levels.index, commonest)] if are_many else [*range(len(counts))]

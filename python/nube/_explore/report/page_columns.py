"""The table's columns as the page holds them.

A column is a code for each row. The codes count through its distinct `numbers`, in order, then its
distinct `texts`, and last a gap. So the page finds ranks, ranges and matches without sorting. Texts
such as dates have `places` on a scale, and other texts belong to `categories`.
"""

import re
from itertools import zip_longest
from typing import Any

import numpy as np
import polars as pl

from ..._base.wording import abridged_apart
from ..._clusters.describe import naming
from ..._data.mixed import MixedTable
from ..pipeline import Analysis
from ..table import Column, as_text, privacy, roles
from .contents import held, is_described, readable
from .packing import narrowed
from .profile import Profile

MOST_BYTES = 24_000_000
_MOST_CELLS = 8_000_000  # That a selection can be explained by without a wait.
MOST_GROUPS = 25
_COMMONEST = 10  # Get a colour, in a column that has more groups.
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f"),
    *(f"{start}%Y" for mark in "-/." for start in (f"%d{mark}%m{mark}", f"%m{mark}%d{mark}")),
)


def columns_that_fit(
    analysis: Analysis, profile: Profile, rows: np.ndarray
) -> list[dict[str, Any]]:
    """Return the columns that the page may hold or, if they would swell it, the most telling."""
    by_name = {column.name: column for column in held(analysis)}
    asked = analysis.table.require_all(analysis.options.show, "show")
    first = [x.name for x in (analysis.truth, analysis.names) if x is not None]
    others = [name for name, column in by_name.items() if column.left_out]
    turns = zip_longest(profile.ranking[::2], profile.ranking[1::2], others)
    wanted = dict.fromkeys([*asked, *first, *(x for turn in turns for x in turn if x)])
    kept: dict[str, dict[str, Any]] = {}
    room = MOST_BYTES
    for name in wanted:
        if name not in asked and (room < len(rows) or len(kept) >= _MOST_CELLS // len(rows)):
            break
        packed = _packed(by_name[name], rows, analysis)
        size = sum(x.nbytes for x in packed.values() if isinstance(x, np.ndarray))
        size += sum(map(len, packed["texts"]))
        if name in asked or size <= room:
            kept[name], room = packed, room - size
        elif not by_name[name].left_out:
            break  # A long text makes way for others, but a measurement means that it is full.
    # The described columns are called as in the clusters' sentences.
    described = [column.name for column in analysis.columns if is_described(column, analysis)]
    short = abridged_apart(by_name) | abridged_apart(described)
    return [kept[name] | {"short": short[name]} for name in by_name if name in kept]


def _packed(column: Column, rows: np.ndarray, analysis: Analysis) -> dict[str, Any]:
    described = readable(column) if is_described(column, analysis) else None
    role = None if described is None else "supplementary" if column.left_out else "active"
    packed: dict[str, Any] = {"name": column.name, "role": role, "numbers": np.empty(0)}
    cells = column.cells.gather(rows)
    if described.dtype.is_numeric() if described is not None else _are_amounts(column, analysis):
        return packed | _amounts(column, rows, cells)

    if described is not None:
        cells = cells.cast(pl.String).set(
            described[rows].cast(pl.String).eq_missing(privacy.RARE), privacy.RARE
        )
    is_whole = described is not None
    order = None if is_whole else _order(cells, column)
    texts, codes = _distinct(cells, order)
    packed |= {"texts": texts, "codes": narrowed(codes)}
    if order is not None:
        places = np.full(len(texts) + 1, np.nan)
        places[codes] = order.to_physical().cast(pl.Float64).to_numpy()
        return packed | {"places": places[~np.isnan(places)], "isTime": order.dtype.is_temporal()}

    values = as_text(cells, analysis.options.missing) if described is None else described[rows]
    categories, groups, coloured = _groups(values, is_whole)
    titles = [naming.MISSING if category is None else category for category in categories]
    short, group_of = abridged_apart(titles), np.zeros(len(texts) + 1, groups.dtype)
    group_of[codes] = groups
    return packed | {
        "categories": categories,
        "shortCategories": [short[title] for title in titles],
        "categoryOf": narrowed(group_of),
        "coloured": coloured,
    }


def _amounts(column: Column, rows: np.ndarray, cells: pl.Series) -> dict[str, Any]:
    """Short marks among the numbers stay as they were typed."""
    values = column.numbers.values.gather(rows).to_numpy()
    present, is_stray = ~np.isnan(values), np.isin(rows, column.numbers.strays)
    numbers, places = np.unique(values[present], return_inverse=True)
    strays = cells.filter(is_stray)
    texts, words = _distinct(strays if column.is_shown else privacy.quotable(strays))
    codes = np.full(len(rows), len(numbers) + len(texts))
    codes[is_stray], codes[present] = len(numbers) + words, places
    return {"numbers": numbers, "texts": texts, "codes": narrowed(codes)}


def _distinct(cells: pl.Series, order: pl.Series | None = None) -> tuple[list[str], np.ndarray]:
    """Return the cells as text, by size if they are numbers, and each row's place among them."""
    text = cells.cast(pl.String)
    order = text.cast(pl.Float64, strict=False) if order is None else order
    distinct = pl.DataFrame({"text": text, "order": order}).drop_nulls("text").unique("text")
    texts = distinct.sort("order", "text", nulls_last=True)["text"]
    codes = text.cast(pl.Enum(texts)).to_physical().cast(pl.Int64).fill_null(len(texts))
    return texts.to_list(), codes.to_numpy()


def _order(cells: pl.Series, column: Column) -> pl.Series | None:
    """Return times or numbers for a column of many dates or identifiers, and else None."""
    if cells.n_unique() <= MOST_GROUPS:
        return None
    if (column.role or "").startswith(roles.IDENTIFIER):
        numbers = cells.cast(pl.String).cast(pl.Float64, strict=False)
        return numbers.set(~numbers.is_finite().fill_null(False), None) if numbers.count() else None
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.cast(pl.Datetime("ms"))
    if column.role != roles.DATE:
        return None
    text = as_text(cells)
    times = (text.str.to_datetime(form, time_unit="ms", strict=False) for form in _DATE_FORMATS)
    whole = [each for each in times if each.count() == text.count()]
    return whole[0] if len(whole) == 1 else None  # Two would leave days and months in doubt.


def _in_order(levels: list[Any]) -> list[int]:
    """Bands such as "[15,25]" and "(25,35]" go by their first numbers."""
    firsts = [re.search(r"\d+(\.\d+)?", level) for level in levels]
    starts = [float(first[0]) for first in firsts if first]
    is_bands = len(starts) == len(levels)
    return np.argsort(starts, kind="stable").tolist() if is_bands else list(range(len(levels)))


def _groups(values: pl.Series, is_whole: bool) -> tuple[list[str | None], np.ndarray, list[int]]:
    """Return the categories, with None for a gap, each row's, and those that get a colour.

    Unless the list must be whole, it may hold just the commonest. The others count past its end.
    """
    counts = values.cast(pl.String).alias("text").drop_nulls().value_counts()
    commonest = counts.sort(["count", "text"], descending=[True, False])["text"][:_COMMONEST]
    are_many, is_listed = len(counts) > MOST_GROUPS, np.ones(len(values), bool)
    if are_many and not is_whole:
        is_listed = values.is_in(commonest.to_list()).fill_null(True).to_numpy()
    levels, codes = MixedTable(values.filter(is_listed).to_frame()).categories(0)
    groups = np.full(len(values), len(levels))
    groups[is_listed] = codes
    coloured = (
        [levels.index(x) for x in commonest] if are_many else _in_order(levels[: len(counts)])
    )
    return levels, groups, coloured


def _are_amounts(column: Column, analysis: Analysis) -> bool:
    """Say whether it has many numbers, none a code whose zeros or last digits would be lost."""
    numbers = column.numbers
    is_truth = analysis.truth is not None and column.name == analysis.truth.name
    if is_truth or column.categories is not None or column is analysis.names:
        return False
    if len(numbers.strays) or numbers.values.n_unique() <= MOST_GROUPS:
        return False
    if (column.role or "").startswith(roles.IDENTIFIER) or (numbers.values.abs() >= 1e15).any():
        return False
    return column.cells.dtype != pl.String or not column.cells.str.contains(r"^(0\d|\+)").any()

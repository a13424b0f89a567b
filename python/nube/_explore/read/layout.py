"""Cuts the table out of a file's grid, without the rows that are not data."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Protocol

import numpy as np
import polars as pl

from ..._base.wording import row_listing
from ..options import option
from ..plan import Plan
from .cells import narrowed, text_of
from .numbers import parse
from .table import Table, unique_names

_FILLERS = ("Response", "Open-Ended Response")  # SurveyMonkey's, under a question with no items.
_NOTE = re.compile(r"(sources?|notes?|quelle|fuente) ?:|```$", re.IGNORECASE)
_SUMMARY = r"(?i)^((grand |sub-?|.+ )?totals?|total .+|sum|mean|average|median|gesamt|summe) ?:?$"
_SURELY_A_SUMMARY = r"(?i)^((grand |sub-?)totals?|totals|sum|mean|average|median) ?:?$|:$"
_LABEL_COLUMNS = 3
_CHECKED_COLUMNS = 50


class Grid(Protocol):
    """A text file or a sheet."""

    def head(self, rows: int) -> list[list[str]]: ...
    def body(self, skipped: int, width: int) -> pl.DataFrame: ...


def joined_names(rows: Sequence[Sequence[str]]) -> list[str]:
    """Join a header's rows. A name in an upper row spans the blanks after it that have items."""
    names, spanning = [], [""] * len(rows)
    for cells in zip_longest(*rows, fillvalue=""):
        parts = [cell.strip() for cell in cells]
        for level in range(len(parts) - 1):
            if not any(parts[: level + 1]) and any(parts[level + 1 :]):
                continue
            spanning[level] = parts[level]
        parts[:-1] = spanning[:-1]
        wanted = [x for level, x in enumerate(parts) if x and not (level and x in _FILLERS)]
        names.append(" - ".join(dict.fromkeys(wanted)))
    return names


def cut(grid: Grid, head: list[list[str]], plan: Plan, keep_blank_rows: bool) -> Table:
    """Name the columns, and skip titles, labels, blank rows, repeats of the header and totals."""
    first = plan["header_row"]
    last = first + plan["name_rows"] - 1 if first else 0
    start = last + plan["label_rows"]
    header = [[""] * bool(plan["unnamed_first"]) + row for row in head[first - 1 : last]]
    titles = joined_names(header) if first else [""] * max(map(len, head))
    if not titles:
        raise ValueError(f"{plan.called('header_row')} is {first}, and that row is blank")
    body = grid.body(start, len(titles))
    body.columns = names = unique_names(titles)
    numbers = np.arange(start + 1, start + body.height + 1)

    notes = []
    if last > 1:
        rows = row_listing(range(first, last + 1))
        notes.append(f"Took {rows} for the header ({option('header_row')}).")
    if start > last:
        rows = row_listing(range(last + 1, start + 1))
        notes.append(f"Skipped {rows}: units or wording ({option('label_rows')}).")
    if plan["unnamed_first"]:
        notes.append("The header is one name short, so the first column holds row names, as in R.")

    blank = _rows_like(body, [])
    repeated = np.any([blank, *(_rows_like(body, row) for row in head[first - 1 : start])], axis=0)
    footnotes = _footnotes(body, blank)
    totals = _totals(body, ~(repeated | footnotes))
    skipped = np.zeros(body.height, bool)
    for which, reason in (
        (blank & (not keep_blank_rows), "blank"),
        (repeated & ~blank, "the header again"),
        (totals & (not plan["keep_totals"]), f"a summary ({option('keep_totals', True)})"),
        (footnotes, "a note under the table"),
    ):
        if which.any():
            notes.append(f"Skipped {row_listing(numbers[which].tolist())}: {reason}.")
            skipped |= which
    kept = [
        narrowed(cells)
        for title, cells in zip(titles, body.filter(~skipped), strict=True)
        if title or not _rows_like(cells.to_frame(), []).all()
    ]
    is_indexed = first and len(kept) > 1 and not titles[names.index(kept[0].name)]
    index = [kept[0].name] if is_indexed else []
    return Table(pl.DataFrame(kept), numbers[~skipped], notes=notes, index=index)


def _trimmed(cells: pl.Series) -> pl.Series:
    return text_of(cells).fill_null("").str.strip_chars()


def _rows_like(body: pl.DataFrame, row: Sequence[str]) -> np.ndarray:
    """Mark the rows that have just these cells."""
    alike = np.ones(body.height, bool)
    for j, cells in enumerate(body):
        alike &= (_trimmed(cells) == (row[j].strip() if j < len(row) else "")).to_numpy()
        if not alike.any():
            break
    return alike


def _footnotes(body: pl.DataFrame, blank: np.ndarray) -> np.ndarray:
    """Mark the last rows that hold only a remark, such as "Source: the museum"."""
    notes = np.zeros(body.height, bool)
    for row in np.flatnonzero(~blank)[::-1].tolist():
        filled = [text for cells in body[row] if (text := _trimmed(cells)[0])]
        is_alone = len(filled) == 1 and body.width > 2
        is_set_off = is_alone and " " in filled[0] and (": " in filled[0] or blank[row - 1])
        if not is_set_off and not (len(filled) <= 2 and _NOTE.match(filled[0])):
            break
        notes[row] = True
    return notes


def _totals(body: pl.DataFrame, is_data: np.ndarray) -> np.ndarray:
    """Mark the rows that are labelled as totals and bear it out, unlike a firm called Total."""
    labelled, sure = np.zeros((2, body.height), bool)
    for cells in body[:, :_LABEL_COLUMNS]:
        text = _trimmed(cells)
        if (found := text.str.contains(_SUMMARY).to_numpy() & is_data).any():
            labelled |= found
            sure |= found & (text.str.contains(_SURELY_A_SUMMARY) & text.is_unique()).to_numpy()
    is_ordinary = is_data & ~labelled
    if not labelled.any() or labelled.sum() > is_ordinary.sum():
        return np.zeros(body.height, bool)
    is_last = np.arange(body.height) > np.flatnonzero(is_ordinary)[-1]
    totals, columns = sure & is_last, [*map(parse, body[:, :_CHECKED_COLUMNS])]
    for decimal in ".,":
        values = np.column_stack([amounts.values(decimal) for amounts in columns])
        totals[labelled] |= _sum_others(values, labelled, is_ordinary, is_last)
    return totals


@np.errstate(all="ignore")
def _sum_others(
    values: np.ndarray, labelled: np.ndarray, is_ordinary: np.ndarray, is_last: np.ndarray
) -> np.ndarray:
    """Say of each labelled row whether most of its numbers are a sum or an average of others."""
    ordinary = np.ma.masked_invalid(values[is_ordinary])
    running = np.where(is_ordinary[:, None], np.nan_to_num(values), 0).cumsum(axis=0)[labelled]
    own, mean, spread = values[labelled], ordinary.mean(axis=0), ordinary.std(axis=0)
    # A subtotal sums the rows since the one before, and a total may stand above its rows.
    sums = np.diff(running, axis=0, prepend=0), ordinary.sum(axis=0).filled(np.nan)
    fits = np.any([np.isclose(own, total, rtol=0.005) for total in sums], axis=0)
    # At the end, it may also be an average, or the total of a longer table.
    is_extreme = (abs(own - mean) <= 0.1 * spread) | (own > ordinary.max(axis=0))
    fits |= is_last[labelled, None] & is_extreme.filled(False)
    filled = np.isfinite(own).sum(axis=1)
    return np.asarray(2 * fits.sum(axis=1) > filled) | (is_last[labelled] & (filled == 0))

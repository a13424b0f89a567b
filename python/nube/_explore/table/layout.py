"""Cuts the table out of a grid of text, without the rows that are not data."""

import re

import numpy as np
import polars as pl

from ..._base.wording import row_listing
from ..options import ReadOptions
from ..spelling import option
from .header import HEAD_ROWS, NUMBER
from .numbers import read_numbers
from .table import Table, unique_names

_FOOTER_ROWS = 5
_UNIT = re.compile(r"(?:[^\W\d]|[(\[%‰°$€£¥-]|1/).{0,19}")
_UNITS_LABEL = re.compile(r"-?|units?|unités?|unidad(es)?|einheit(en)?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"(sources?|notes?|quelle|fuente) ?:|```$", re.IGNORECASE)
_SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|mean|average|median) ?:?", re.IGNORECASE)


def table_under_header(
    grid: pl.DataFrame,
    header: int,
    options: ReadOptions,
    keep_blank_rows: bool,
    typed: pl.DataFrame | None = None,
) -> Table:
    """Name the columns, and skip titles, units, blank rows, repeats of the header and totals.

    `typed` has the grid's shape, and holds the cells that came as numbers.
    """
    titles = grid.row(header - 1) if header else [None] * grid.width
    names = unique_names(titles)
    body = grid[header:].rename(dict(zip(grid.columns, names, strict=True)))
    numbers = np.arange(header + 1, grid.height + 1)
    notes = [f"Took row {header} for the header ({option('header_row')})."] if header > 1 else []

    blank, repeated = np.ones((2, body.height), bool)
    for title, column in zip(titles, body.get_columns(), strict=True):
        cells = column.fill_null("").str.strip_chars()
        is_empty = (cells == "").to_numpy()
        blank &= is_empty
        repeated &= (cells == (title or "").strip()).to_numpy()
        if is_empty.all() and not (title or "").strip():
            body.drop_in_place(column.name)

    skipped = np.zeros(body.height, bool)
    totals, footnotes = _footer(body, blank)
    for rows, reason in (
        (blank & (not keep_blank_rows), "blank"),
        (repeated & ~blank, "the header again"),
        ((numbers == header + 1) & ~repeated & (header > 0 and _starts_with_units(body)), "units"),
        (
            totals & (not options.keep_totals),
            f"a summary of others ({option('keep_totals', True)})",
        ),
        (footnotes, "a note under the table"),
    ):
        if rows.any():
            notes.append(f"Skipped {row_listing(numbers[rows].tolist())}: {reason}.")
            skipped |= rows
    cells_kept = body.filter(~skipped) if body.width else body
    table = Table(cells_kept, numbers[~skipped], notes=notes)
    unnamed = [n for n, title in zip(names, titles, strict=True) if not (title or "").strip()]
    if header and body.width > 1 and body.columns[0] in unnamed:
        table.index = body.columns[0]
    if typed is not None:
        kept = zip(names, typed[header:].filter(~skipped), strict=True)
        table.typed = {name: cells.alias(name) for name, cells in kept if cells.count()}
    return table


def _starts_with_units(body: pl.DataFrame) -> bool:
    """Say whether the first row has words over columns of numbers, and nothing over the others."""
    words = 0
    for cells in body[:HEAD_ROWS, :HEAD_ROWS] if body.height > 1 else []:
        first, below = (cells[0] or "").strip(), cells[1:].str.strip_chars().replace("", None)
        if _UNITS_LABEL.fullmatch(first):
            continue
        over_numbers = 2 * below.str.contains(f"^{NUMBER.pattern}$").sum() > below.count()
        if not over_numbers or not _UNIT.fullmatch(first) or (below == first).any():
            return False
        words += len(read_numbers(cells[:1], (), None).strays)
    return words > 1


def _footer(body: pl.DataFrame, blank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark the last rows that start with a word such as "Total", and those with "Source:"."""
    totals, footnotes = np.zeros((2, body.height), bool)
    for row in np.flatnonzero(~blank)[-_FOOTER_ROWS:].tolist():
        name, label = next(
            (name, cell) for name, cell in body.row(row, named=True).items() if (cell or "").strip()
        )
        totals[row] = bool(_SUMMARY.fullmatch(label.strip())) and (body[name] == label).sum() == 1
        is_short = sum(bool((cell or "").strip()) for cell in body.row(row)) <= 2
        footnotes[row] = is_short and bool(_FOOTNOTE.match(label.strip()))
    return totals, footnotes

"""Finds the table in a grid of text: its header, and the rows that are not data."""

import re
import statistics
from collections.abc import Sequence

import numpy as np
import polars as pl

from ..options import ReadOptions
from ..wording import count, row_listing
from .table import Table, unique_names

HEAD_ROWS = 100
_FOOTER_ROWS = 5
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
_SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|mean|average|median) ?:?", re.IGNORECASE)


def find_header(head: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """Return the header's row number, from 1; or 0 if the user says that there is none."""
    if options.header_row is not None:
        if options.header_row > len(head):
            raise ValueError(f"--header-row {options.header_row} is past the last row")
        return options.header_row
    filled = {
        number: positions
        for number, row in enumerate(head, 1)
        if (positions := [position for position, cell in enumerate(row) if cell.strip()])
    }
    if not filled:
        raise ValueError(f"the first {count(len(head), 'row')} are blank: set --header-row")
    # A title is shorter than the rows of data and has fewer cells; a header may lack a few names.
    usual_end = statistics.median_high(positions[-1] for positions in filled.values())
    usual_cells = statistics.median_high(map(len, filled.values()))
    header = next(
        number
        for number, positions in filled.items()
        if (positions[-1] >= usual_end and len(positions) > usual_cells / 2)
        or len(positions) >= max(3, 0.75 * usual_cells)
    )
    if _looks_like_data(head[header - 1]):
        raise ValueError(
            f"row {header} has numbers where column names should be. Pass --header-row 0 if the "
            "table has no header, or else the number of the row that holds the names."
        )
    return header


def _looks_like_data(row: Sequence[str]) -> bool:
    """Numbers pass as names only if they are years or count in even steps, as wavelengths do."""
    cells = [cell.strip() for cell in row]
    numbers = np.array([float(cell.replace(",", ".")) for cell in cells if _NUMBER.fullmatch(cell)])
    if len(numbers) < 2:
        return False
    steps = np.diff(numbers)
    years = np.isin(numbers, np.arange(1900, 2101)).all()
    even = (len(numbers) > 2 or list(numbers) == [0, 1]) and np.allclose(steps, steps[0])
    return not (steps.all() and (years or even))


def table_under_header(
    grid: pl.DataFrame, header: int, options: ReadOptions, keep_blank_rows: bool
) -> Table:
    """Name the columns, and skip titles, blank rows, repeats of the header and totals."""
    titles = grid.row(header - 1) if header else [None] * grid.width
    body = grid[header:].rename(dict(zip(grid.columns, unique_names(titles), strict=True)))
    numbers = np.arange(header + 1, grid.height + 1)
    notes = [f"Took row {header} for the header (--header-row)."] if header > 1 else []

    blank, repeated = np.ones((2, body.height), bool)
    for title, column in zip(titles, body.get_columns(), strict=True):
        cells = column.fill_null("").str.strip_chars()
        is_empty = (cells == "").to_numpy()
        blank &= is_empty
        repeated &= (cells == (title or "").strip()).to_numpy()
        if is_empty.all() and not (title or "").strip():
            body.drop_in_place(column.name)

    skipped = np.zeros(body.height, bool)
    for rows, reason in (
        (blank & (not keep_blank_rows), "blank"),
        (repeated & ~blank, "the header again"),
        (_totals(body, blank) & (not options.keep_totals), "a summary of others (--keep-totals)"),
    ):
        if rows.any():
            notes.append(f"Skipped {row_listing(numbers[rows].tolist())}: {reason}.")
            skipped |= rows
    cells_kept = body.filter(~skipped) if body.width else body
    return Table(cells_kept, numbers[~skipped], notes=notes)


def _totals(body: pl.DataFrame, blank: np.ndarray) -> np.ndarray:
    """Mark the last rows that start with a word such as "Total", which no other row has there."""
    totals = np.zeros(body.height, bool)
    for row in np.flatnonzero(~blank)[-_FOOTER_ROWS:].tolist():
        name, label = next(
            (name, cell) for name, cell in body.row(row, named=True).items() if (cell or "").strip()
        )
        totals[row] = bool(_SUMMARY.fullmatch(label.strip())) and (body[name] == label).sum() == 1
    return totals

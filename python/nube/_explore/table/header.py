"""Finds the row of names among a file's first rows."""

import re
import statistics
from collections.abc import Sequence

import numpy as np
import polars as pl

from ..._base.wording import count
from ..options import ReadOptions
from ..spelling import option
from .numbers import read_numbers

HEAD_ROWS = 100
NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
_TITLE_ROWS = 5
_YEARS = np.arange(1900, 2101)


def find_header(head: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """Return the header's row number, from 1; or 0 if the user says that there is none."""
    if options.header_row is not None:
        if options.header_row > len(head):
            raise ValueError(f"{option('header_row', options.header_row)} is past the last row")
        return options.header_row
    filled = {
        number: positions
        for number, row in enumerate(head, 1)
        if (positions := [position for position, cell in enumerate(row) if cell.strip()])
    }
    if not filled:
        raise ValueError(
            f"the first {count(len(head), 'row')} are blank: set {option('header_row')}"
        )
    # A title is shorter than the rows of data and has fewer cells; a header may lack a few names.
    usual_end = statistics.median_high(positions[-1] for positions in filled.values())
    usual_cells = statistics.median_high(map(len, filled.values()))
    candidates = [
        number
        for number, positions in filled.items()
        if (positions[-1] >= usual_end and len(positions) > usual_cells / 2)
        or len(positions) >= max(3, 0.75 * usual_cells)
    ]
    header = _past_wide_titles(head, candidates)
    if header > 1 and len(head[header - 2]) == len(head[header - 1]) - 1 > 1:
        above, numbers = _numbers(head[header - 2]), _numbers(head[header - 1])
        if not len(above) and not np.isin(numbers, _YEARS).all():
            return header - 1  # One name short, which is no title.
    if _looks_like_data(head[header - 1]):
        raise ValueError(
            f"row {header} has numbers where column names should be. Pass "
            f"{option('header_row', 0)} if the table has no header, or else the number of the row "
            "that holds the names."
        )
    return header


def _past_wide_titles(head: Sequence[Sequence[str]], candidates: list[int]) -> int:
    """Return the first candidate, unless it reads as a title and names over more numbers follow."""
    first = candidates[0]
    numbers = [len(_numbers(row)) for row in head]
    for number in candidates[1:_TITLE_ROWS]:
        is_set_off = not "".join(head[number - 2]).strip() and head[number - 1] != head[first - 1]
        below = sum(numbers[number : number + 1])
        above = max(numbers[first - 1 : number - 1])
        is_dated = above == 1 and below == len(head[number - 1])  # As in "Survey, 2020".
        if (is_set_off or is_dated) and not numbers[number - 1] and below > max(above, 1):
            names = pl.Series(head[number - 1])
            if len(read_numbers(names, (), None).strays) >= below:  # Not a row of gaps.
                return number
    return first


def lacks_first_name(head: Sequence[Sequence[str]], header: int) -> bool:
    """Say whether each row starts with a name of its own that the header leaves out, as in R."""
    rows = [row for row in head[header:] if "".join(row).strip()]
    if not header or not rows:
        return False
    width = len(head[header - 1]) + 1
    full = sum(len(row) == width and bool(row[-1].strip()) for row in rows)
    labels = {row[0].strip() for row in rows} - {""}
    are_amounts = all(NUMBER.fullmatch(x) for x in labels) and not all(map(str.isdigit, labels))
    return 2 * full > len(rows) == len(labels) and not are_amounts


def _numbers(row: Sequence[str]) -> np.ndarray:
    cells = [cell.strip() for cell in row]
    return np.array([float(cell.replace(",", ".")) for cell in cells if NUMBER.fullmatch(cell)])


def _looks_like_data(row: Sequence[str]) -> bool:
    """Numbers pass as names only if they are years or count in even steps, as wavelengths do."""
    numbers = _numbers(row)
    if len(numbers) < 2:
        return False
    steps = np.diff(numbers)
    years = np.isin(numbers, _YEARS).all()
    even = (len(numbers) > 2 or list(numbers) == [0, 1]) and np.allclose(steps, steps[0])
    return not (steps.all() and (years or even))

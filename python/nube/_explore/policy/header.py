"""Finds the header among a file's first rows: where it starts, and how many rows belong to it."""

import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from ..._base.wording import count
from ..options import option
from ..plan import Plan
from ..read.layout import joined_names
from ..read.numbers import parse

HEAD_ROWS = 100
_JUDGED_COLUMNS = 200
_TITLE_ROWS = 5
_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]{1,2})?")
_YEAR = re.compile(r"(19|20)[0-9][0-9]")

Rows: TypeAlias = Sequence[Sequence[str]]


def decide_header(head: Rows, plan: Plan) -> None:
    is_guessed = plan["header_row"] is None
    first = plan.decide("header_row", _first_row_of_names(head) if is_guessed else None)
    if first > len(head):
        raise ValueError(f"{plan.called('header_row')} is {first}, which is past the last row")
    is_short = plan.decide("unnamed_first", _lacks_first_name(head, first) or None)
    names = labels = 0
    if first and not is_short:
        below = _RowsBelow(head)
        names = plan["name_rows"] or 1
        while plan["name_rows"] is None and below.continues_names(first, first + names):
            names += 1
        while below.is_labels(first + names + labels):
            labels += 1
    names = plan.decide("name_rows", names or 1)
    plan.decide("label_rows", labels)
    if is_guessed and _looks_like_data(joined_names(head[first - 1 : first - 1 + names])):
        raise ValueError(
            f"row {first} has numbers where column names should be. Pass "
            f"{option('header_row', 0)} if the table has no header, or else the number of the row "
            "that holds the names."
        )


def _first_row_of_names(head: Rows) -> int:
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
    first = last = _past_wide_titles(head, candidates or [*filled])
    if first > 1 and len(head[first - 2]) == len(head[first - 1]) - 1 > 1:
        numbers = _numbers(head[first - 1])
        if not _numbers(head[first - 2]) and not all(map(_YEAR.fullmatch, numbers)):
            return first - 1  # It is one name short, and no title.
    # Rows of questions or groups above the names are sparse. They belong if they tell names apart.
    while filled.get(first - 1, [0]) != [0]:
        if _clashes(head[first - 2 : last]) >= _clashes(head[first - 1 : last]):
            break
        first -= 1
    return first


def _past_wide_titles(head: Rows, candidates: list[int]) -> int:
    """Return the first candidate, unless it reads as a title and names over more numbers follow."""
    first = candidates[0]
    numbers = [len(_numbers(row)) for row in head]
    for number in candidates[1:_TITLE_ROWS]:
        is_set_off = not "".join(head[number - 2]).strip() and head[number - 1] != head[first - 1]
        below = sum(numbers[number : number + 1])
        above = max(numbers[first - 1 : number - 1])
        is_dated = above == 1 and below == len(head[number - 1])  # As in "Survey, 2020".
        is_names = not numbers[number - 1] and below > max(above, 1)
        if (is_set_off or is_dated) and is_names and _words(head[number - 1]) >= below:
            return number
    return first


def _clashes(rows: Rows) -> int:
    """Count the names that are blank or repeated. The first column may go without."""
    names = joined_names(rows)
    return len(names) - len({*names[:1], *filter(None, names[1:])})


class _Evidence(NamedTuple):
    """How a row's cells compare with the cells under them."""

    numbers: int  # Numbers over numbers, which only a row of data has.
    years: int  # Years over numbers that are no years.
    blanks: int  # Nothing over numbers.
    words: int  # Words over numbers.
    strangers: int  # Text that a column of a few repeated answers does not have.
    answers: int  # Text that it has.
    has_name: bool  # Text over text that differs in every row, as a row of data may have.


class _RowsBelow:
    """Tells the rest of a header from the first rows of data."""

    def __init__(self, head: Rows) -> None:
        self._head, width = head, min(max(map(len, head)), _JUDGED_COLUMNS)
        cells = [
            [*(cell.strip() for cell in row[:width]), *[""] * (width - len(row))] for row in head
        ]
        self._cells = np.array(cells, object).reshape(len(head), width)
        found = parse(pl.Series(self._cells.ravel().tolist(), dtype=pl.String))
        is_error = np.array([cell.startswith("#") for cell in self._cells.flat], bool)
        self._is_filled = (found.is_filled & ~is_error).reshape(self._cells.shape)
        self._is_number = (found.is_number & ~found.is_labelled).reshape(self._cells.shape)

    def continues_names(self, first: int, number: int) -> bool:
        """Say whether this row names the items of a question or a group that stands above it."""
        if number >= len(self._head):
            return False
        above, row = self._head[first - 1 : number - 1], self._cells[number - 1]
        if len(above) > 1 and row[0] and not any(row[1:]) and not joined_names(above)[0]:
            return True  # pandas gives the name of its index a row of its own.
        found = self._evidence(number)
        unlike = found.words + found.strangers + found.years + found.blanks
        is_needed = _clashes([*above, self._head[number - 1][: len(above[0])]]) < _clashes(above)
        return is_needed and not found.numbers and unlike > found.answers

    def is_labels(self, number: int) -> bool:
        """Say whether this row holds units, or a survey's wording, in place of values."""
        if number >= len(self._head):
            return False
        found, row = self._evidence(number), [*filter(None, self._cells[number - 1])]
        if found.numbers or found.years or (found.has_name and len({*row}) < len(row)):
            return False
        return found.words + found.strangers > max(2 * found.answers, 1 if found.words else 2)

    def _evidence(self, number: int) -> _Evidence:
        tally = dict.fromkeys(_Evidence._fields, 0)
        for j, cell in enumerate(self._cells[number - 1]):
            under = self._cells[number:, j][self._is_filled[number:, j]].tolist()
            over_numbers = 2 * self._is_number[number:, j].sum() > len(under)
            if not self._is_filled[number - 1, j]:
                tally["blanks"] += over_numbers and not cell
            elif self._is_number[number - 1, j]:
                is_year = _YEAR.fullmatch(cell) and not any(map(_YEAR.fullmatch, under))
                tally["years" if is_year else "numbers"] += over_numbers
            elif cell in under:
                tally["answers"] += len({*under}) > 1  # A ticked box repeats its own name.
            elif over_numbers:
                tally["words"] += 1
            elif under:
                tally["strangers" if 2 * len({*under}) <= len(under) else "has_name"] += 1
        return _Evidence(**tally)  # type: ignore[arg-type]


def _lacks_first_name(head: Rows, header: int) -> bool:
    """Say whether each row starts with a name of its own that the header leaves out, as in R."""
    rows = [row for row in head[header:] if "".join(row).strip()]
    if not header or not rows:
        return False
    width = len(head[header - 1]) + 1
    full = sum(len(row) == width and bool(row[-1].strip()) for row in rows)
    labels = {row[0].strip() for row in rows} - {""}
    are_amounts = all(map(_NUMBER.fullmatch, labels)) and not all(map(str.isdigit, labels))
    return 2 * full > len(rows) == len(labels) and not are_amounts


def _words(row: Sequence[str]) -> int:
    """Count the cells that are no spelling of a gap."""
    return int(parse(pl.Series(row)).is_filled.sum())


def _numbers(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if _NUMBER.fullmatch(cell.strip())]


@np.errstate(invalid="ignore")
def _looks_like_data(row: Sequence[str]) -> bool:
    """Numbers pass as names only if they are years or count in even steps, as wavelengths do."""
    texts = _numbers(row)
    if len(texts) < 2:
        return False
    steps = np.diff(numbers := [float(text.replace(",", ".")) for text in texts])
    is_even = (len(numbers) > 2 or numbers == [0, 1]) and np.allclose(steps, steps[0])
    return not (steps.all() and (is_even or all(map(_YEAR.fullmatch, texts))))

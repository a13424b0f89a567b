"""Decides which columns are measurements, and keeps the reason for each one that is not."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from ..._base.wording import count, excerpt, listing, percent, row_listing
from ..options import Options, ReadOptions
from ..spelling import option, option_name
from . import privacy, roles
from .numbers import Numbers, as_categories, as_text, read_numbers
from .table import Table

CATEGORY_MODES = ("auto", "all", "none")
DESCRIBING = "kept from shaping the clusters, on request"
EXCLUDED = "excluded on request"
NOT_ASKED = "not among the columns asked for"
_TRUTH = "the known classes, kept for scoring"
_JUDGED_CELLS = 100_000
_MOSTLY_NUMBERS = 0.8
_PARTLY_NUMBERS = 0.2
_FAILED = r"^(#[A-Z/0]+[!?]$|=)"


@dataclass(eq=False)
class Column:
    """A column, and what became of it."""

    cells: pl.Series
    numbers: Numbers
    role: str | None = None  # What it is, if it is not amounts.
    categories: pl.Series | None = None  # Its cells, if they are read as categories.
    left_out: str | None = None  # Why it takes no part.
    warnings: list[str] = field(default_factory=list)
    is_shown: bool = False  # The user wants every cell of it on the page.

    @property
    def name(self) -> str:
        return self.cells.name

    @property
    def values(self) -> pl.Series:
        return self.numbers.values if self.categories is None else self.categories

    @property
    def is_measured(self) -> bool:
        return not self.left_out and self.categories is None

    @property
    def written(self) -> pl.Series:
        """The cells for the output, where a measurement has a point and no thousands marks."""
        plain = self.numbers.plain
        return plain if self.is_measured and plain is not None else self.cells


def classify_columns(table: Table, options: Options) -> list[Column]:
    """Return every column. Categories are `left_out`, unless an option names them."""
    asked = _asked_for(table, options)
    only, named = asked["columns"], asked["categories"]
    wanted = only | asked["include"]
    reasons = {"describe": DESCRIBING, "exclude": EXCLUDED, "truth": _TRUTH}
    barred = {name: reason for argument, reason in reasons.items() for name in asked[argument]}

    columns = [_read(cells, table, options) for cells in table.cells]
    for column in columns:
        column.is_shown = column.name in asked["show"] or column.name in asked["names"]
        if column.name in named or (column.name in wanted and not column.numbers.values.count()):
            column.role = roles.CATEGORIES
            column.categories = as_categories(column.cells, options.missing)
            if not column.categories.count():
                raise ValueError(f"{column.name!r} cannot be a measurement: it is empty")
        elif column.name not in wanted:
            is_index = column.name in (table.index, *asked["names"])
            column.role = roles.ROW_NAMES if is_index else _guess_role(column, table, options)
            column.left_out = column.role
        if column.name in barred or (only and column.name not in wanted | named):
            column.left_out, column.warnings = barred.get(column.name, NOT_ASKED), []

    # Once scaled, a two-way split outweighs real measurements, unless the table is made of them.
    measured = [column for column in columns if column.is_measured]
    switches = [column for column in measured if roles.is_yes_or_no(column.numbers.values)]
    if 2 * len(switches) < len(measured):
        for column in switches:
            if column.name not in wanted:
                column.role = column.left_out = roles.SWITCH
    for column in columns:
        is_asked_for = column.left_out == DESCRIBING
        if roles.reads_as_categories(column.role, column.cells, is_asked_for):
            column.categories = as_categories(column.cells, options.missing)
    _finish([column for column in columns if column.is_measured], table, options)
    return columns


def measured_columns(
    table: Table, names: list[str], categories: Sequence[str], options: ReadOptions
) -> tuple[list[Column], list[Column]]:
    """Return every column, and the named ones, which are read as told however they look."""
    found = [table.find(name) for name in names]
    if absent := [repr(name) for name, match in zip(names, found, strict=True) if not match]:
        raise ValueError(
            f"the model needs {count(len(absent), 'column')} that the table lacks: "
            f"{listing(absent)}. The table has {listing(table.cells.columns, 12)}."
        )
    columns = {cells.name: _read(cells, table, options) for cells in table.cells}
    measured = [columns[name] for name in found if name]
    for name, column in zip(names, measured, strict=True):
        if name in categories:
            column.categories = as_categories(column.cells, options.missing)
    for name in columns.keys() - set(found):
        columns[name].left_out = "not in the model"
    _finish([column for column in measured if column.is_measured], table, options)
    return list(columns.values()), measured


def _asked_for(table: Table, options: Options) -> dict[str, set[str]]:
    """Return the columns that each option names, and refuse options that contradict each other."""
    lists = ("columns", "include", "describe", "exclude", "show")
    asked = {each: set(table.require_all(getattr(options, each), each)) for each in lists}
    asked["categories"] = set(
        table.mode_and_names(options.categories, "categories", CATEGORY_MODES)[1]
    )
    row_names = None if options.names == "none" and not table.find("none") else options.names
    for argument, name in (("truth", options.truth), ("names", row_names)):
        asked[argument] = set() if name is None else {table.require(name, argument)}
    rivals = [("exclude", other) for other in asked if other != "exclude"]
    rivals += [(a, b) for a in ("describe", "truth") for b in ("columns", "include")]
    for first, second in rivals:
        if both := asked[first] & asked[second]:
            hint = f" {option_name('describe')} keeps a column without measuring it."
            raise ValueError(
                f"{min(both)!r} cannot be in both {option_name(first)} and {option_name(second)}."
                + hint * (first == "exclude" and second in ("show", "categories"))
            )
    return asked


def _read(cells: pl.Series, table: Table, options: ReadOptions) -> Column:
    numbers = read_numbers(cells, options.missing, options.decimal, table.typed_in(cells))
    return Column(cells, numbers)


def _guess_role(column: Column, table: Table, options: Options) -> str | None:
    numbers = column.numbers
    if not numbers.filled:
        return "empty"
    if numbers.bounds and numbers.bounds == numbers.values.count():
        return roles.TEXT  # Bands, such as <18 and >65.
    if numbers.share >= _MOSTLY_NUMBERS:
        role = roles.role_of_numbers(column.cells, numbers.values)
        if not role and roles.may_be_dates(numbers.values):
            column.warnings.append(
                f"{column.name} was measured, but its numbers could be a spreadsheet's dates. "
                f"If they are, pass {option('describe', column.name)}."
            )
        return role
    if numbers.values.count() + numbers.other_units >= _PARTLY_NUMBERS * numbers.filled:
        # It may hold telephone numbers or serial numbers, so no cell is quoted.
        rows = row_listing(table.row_numbers[numbers.strays].tolist(), 3)
        column.warnings.append(
            f"{column.name} was left out: only {percent(numbers.share)} of its cells are "
            f"numbers; see {rows}. To use it with the others as gaps, pass "
            f"{option('include', column.name)}."
        )
        return roles.MIXED
    text = as_text(column.cells.head(_JUDGED_CELLS), options.missing)
    if 2 * text.str.contains(_FAILED).sum() > text.count():
        column.warnings.append(
            f"{column.name} was left out: it holds errors or formulas with no result, such as "
            f"{_strays(column, table)}."
        )
        return "errors or formulas"
    return roles.role_of_text(text)


def _finish(measurements: list[Column], table: Table, options: ReadOptions) -> None:
    """Settle cells such as 1,234 by the other columns, and warn of words among the numbers."""
    marks = {column.numbers.decimal for column in measurements} - {None}
    for column in measurements:
        if (row := column.numbers.doubtful) is not None:
            cell = str(column.cells[row])
            # Files with semicolons come from places where 1.234 is often a thousand and more.
            natural = not marks and "," not in cell and table.separator != ";"
            if len(marks) != 1 and not natural:
                raise ValueError(
                    f"{cell!r} in {column.name!r}, row {table.row_numbers[row]}, can be read two "
                    f"ways. Say which mark comes before decimals: {option('decimal', '.')} or "
                    f"{option('decimal', ',')}"
                )
            mark = "," if "," in marks else "."
            column.numbers = read_numbers(
                column.cells, options.missing, mark, table.typed_in(column.cells)
            )
        for row, guess in column.numbers.remarks:
            if (value := column.numbers.values[row]) is not None:
                column.warnings.append(
                    f"{column.name} has {guess}: {excerpt(str(column.cells[row]))!r} in row "
                    f"{table.row_numbers[row]} was read as {value:.15g}."
                )
        if len(column.numbers.strays):
            column.warnings.append(
                f"{column.name} has {count(len(column.numbers.strays), 'cell')} with no usable "
                f"number, treated as missing: {_strays(column, table)}."
            )
    if "," in marks and not options.decimal:
        commas = [column.name for column in measurements if column.numbers.decimal == ","]
        note = f"Read commas as decimal marks in {listing(commas)} ({option('decimal')})."
        table.notes.append(note)


def _strays(column: Column, table: Table, most: int = 3) -> str:
    rows = column.numbers.strays
    cells = privacy.quotable(column.cells.gather(rows[:most]))
    examples = [
        f"{'text' if cell == privacy.WORDS else repr(cell)} in row {number}"
        for cell, number in zip(cells, table.row_numbers[rows[:most]], strict=True)
    ]
    return listing(examples + [f"{len(rows) - most:,} more"] * (len(rows) > most))

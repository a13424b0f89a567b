"""Decides which columns are measurements, and keeps the reason for each one that is not."""

from dataclasses import dataclass, field

import polars as pl

from ..options import Options, ReadOptions
from ..._wording import count, excerpt, listing, percent
from .numbers import Numbers, as_text, read_numbers
from .roles import is_yes_or_no, may_be_dates, role_of_numbers, role_of_text
from .table import Table

_MOSTLY_NUMBERS = 0.8
_PARTLY_NUMBERS = 0.2
_FAILED = r"^(#[A-Z/0]+[!?]$|=)"


@dataclass
class Column:
    """A column, and what became of it."""

    cells: pl.Series
    numbers: Numbers
    left_out: str | None = None  # Why it takes no part.
    warnings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.cells.name

    @property
    def written(self) -> pl.Series:
        """The cells for the output, where a measurement has a point and no thousands marks."""
        return self.cells if self.left_out or self.numbers.plain is None else self.numbers.plain


def classify_columns(table: Table, options: Options) -> list[Column]:
    """Return every column; those not `left_out` are the measurements."""
    only = set(table.require_all(options.columns, "--columns"))
    wanted = only | set(table.require_all(options.include, "--include"))
    barred = dict.fromkeys(table.require_all(options.exclude, "--exclude"), "excluded on request")
    if options.truth is not None:
        barred[table.require(options.truth, "--truth")] = "the known classes, kept for scoring"
    if both := wanted & barred.keys():
        raise ValueError(f"{min(both)!r} cannot be both a measurement and {barred[min(both)]}")

    columns = [_read(cells, table, options) for cells in table.cells]
    for column in columns:
        if column.name in barred:
            column.left_out = barred[column.name]
        elif column.name in wanted:
            if not column.numbers.values.count():
                raise ValueError(f"{column.name!r} cannot be a measurement: it has no numbers")
        elif only:
            column.left_out = "not among the columns asked for"
        elif column.name == table.index:
            column.left_out = "the rows' names"
        else:
            _guess_role(column, table, options)

    # Once scaled, a two-way split outweighs real measurements, unless the table is made of them.
    measured = [column for column in columns if not column.left_out]
    switches = [column for column in measured if is_yes_or_no(column.numbers.values)]
    if 2 * len(switches) < len(measured):
        for column in switches:
            if column.name not in wanted:
                column.left_out = "a yes-or-no code"
    _finish([column for column in columns if not column.left_out], table, options)
    return columns


def measured_columns(
    table: Table, names: list[str], options: ReadOptions
) -> tuple[list[Column], list[Column]]:
    """Return every column, and the named ones, which are measurements however they look."""
    found = [table.find(name) for name in names]
    if absent := [repr(name) for name, match in zip(names, found, strict=True) if not match]:
        raise ValueError(
            f"the model needs {count(len(absent), 'column')} that the table lacks: "
            f"{listing(absent)}. The table has {listing(table.cells.columns, 12)}."
        )
    columns = {cells.name: _read(cells, table, options) for cells in table.cells}
    measured = [columns[name] for name in found if name]
    for name in columns.keys() - set(found):
        columns[name].left_out = "not in the model"
    _finish(measured, table, options)
    return list(columns.values()), measured


def _read(cells: pl.Series, table: Table, options: ReadOptions) -> Column:
    numbers = read_numbers(cells, options.missing, options.decimal, table.typed_in(cells))
    return Column(cells, numbers)


def _guess_role(column: Column, table: Table, options: Options) -> None:
    numbers = column.numbers
    if not numbers.filled:
        column.left_out = "empty"
    elif numbers.bounds and numbers.bounds == numbers.values.count():
        column.left_out = "text"  # Bands, such as <18 and >65.
    elif numbers.share >= _MOSTLY_NUMBERS:
        column.left_out = role_of_numbers(column.cells, numbers.values)
        if not column.left_out and may_be_dates(numbers.values):
            column.warnings.append(
                f"{column.name} was measured, but its numbers could be a spreadsheet's dates. "
                f"If they are, pass --exclude {column.name!r}."
            )
    else:
        text = as_text(column.cells, options.missing)
        column.left_out = role_of_text(text)
        if numbers.values.count() + numbers.other_units >= _PARTLY_NUMBERS * numbers.filled:
            column.left_out = "a mix of numbers and text"
            column.warnings.append(
                f"{column.name} was left out: only {percent(numbers.share)} of its cells are "
                f"numbers, and others hold {_strays(column, table)}. To use it with those as "
                f"gaps, pass --include {column.name!r}."
            )
        elif 2 * text.str.contains(_FAILED).sum() > text.count():
            column.warnings.append(
                f"{column.name} was left out: it holds errors or formulas with no result, such as "
                f"{_strays(column, table)}."
            )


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
                    "ways. Say which mark comes before decimals: --decimal . or --decimal ,"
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
        table.notes.append(f"Read commas as decimal marks in {listing(commas)} (--decimal).")


def _strays(column: Column, table: Table, most: int = 3) -> str:
    rows = column.numbers.strays
    examples = [
        f"{excerpt(str(column.cells[row]))!r} in row {table.row_numbers[row]}"
        for row in rows[:most].tolist()
    ]
    return listing(examples + [f"{len(rows) - most:,} more"] * (len(rows) > most))

"""Turns a table's columns into the values that their plans call for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ..._base.wording import count, listing
from .. import privacy
from ..options import option
from ..plan import ColumnPlan, Kind, Plan, covered
from .cells import as_categories, as_dates, as_text, as_written, text_of
from .numbers import Amounts, parse, read_numbers
from .table import Caution, Table, unique_names

NO_AND_YES = pl.Enum(["no", "yes"])


@dataclass(eq=False)
class Variable:
    """A column's values. A vector gives one for each place, and ticks one for each option."""

    values: pl.Series  # Floats, categories, dates or text, with null for gaps and strays.
    cells: pl.Series
    plan: ColumnPlan
    strays: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # Cells of no use.
    amounts: Amounts | None = None  # Kept only if the cells are text.

    @property
    def name(self) -> str:
        return self.values.name

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.is_float()

    @property
    def is_yes_or_no(self) -> bool:
        """Whether the values are just 0 and 1."""
        values = self.values
        is_spanned = self.is_numeric and (values.min(), values.max()) == (0, 1)
        return is_spanned and values.drop_nulls().n_unique() == 2

    @property
    def readable(self) -> pl.Series:
        """The values as a report gives them: 0 and 1 as no and yes, and rare categories as one."""
        if self.is_yes_or_no:
            words = pl.Series(self.name, NO_AND_YES.categories, NO_AND_YES)
            return words.gather(self.values.cast(pl.UInt8))
        if self.plan.kind is not Kind.CATEGORIES or self.plan.show:
            return self.values
        rare = privacy.are_rare(self.values)
        return self.values.cast(pl.String).set(rare, privacy.RARE) if rare.any() else self.values

    @property
    def is_plain(self) -> bool:
        """Whether the values say all that the cells do."""
        amounts = self.amounts
        if amounts is None or len(amounts.marks) > 1 or len(self.strays) or self.plan.gaps:
            return False
        return not amounts.is_dressed.any()

    @property
    def written(self) -> pl.Series:
        """The cells for the output, in which a bare number has a point and no thousands marks."""
        if self.amounts is None or self.plan.unit or not self.amounts.is_respelled.any():
            return as_written(self.cells)
        plain = self.values.cast(pl.String).str.strip_suffix(".0")
        is_plain = pl.Series(self.amounts.is_respelled) & plain.is_not_null()
        return plain.zip_with(is_plain, text_of(self.cells)).alias(self.cells.name)


def read_column(cells: pl.Series, column: ColumnPlan, plan: Plan) -> list[Variable]:
    gaps, blanks = [*plan["missing"], *column.gaps], column.blank_marks
    match column.kind:
        case Kind.NUMBERS:
            amounts = parse(cells, gaps)
            numbers, strays = read_numbers(amounts, column, plan["decimal"], gaps)
            values = pl.Series(cells.name, numbers, nan_to_null=True)
            is_typed = cells.dtype.is_numeric() or cells.dtype == pl.Boolean
            return [Variable(values, cells, column, strays, None if is_typed else amounts)]
        case Kind.RATINGS:
            text = as_categories(cells, gaps, blanks).cast(pl.String).str.to_lowercase()
            ranks = {level.lower(): float(rank) for rank, level in enumerate(column.levels, 1)}
            values = text.replace_strict(ranks, default=None, return_dtype=pl.Float64)
            strays = np.flatnonzero(text.is_not_null() & values.is_null())
            return [Variable(values, cells, column, strays)]
        case Kind.TICKS:
            return [Variable(ticked, cells, column) for ticked in _ticks(cells, column, gaps)]
        case Kind.CATEGORIES:
            return [Variable(as_categories(cells, gaps, blanks), cells, column)]
        case Kind.DATES:
            return [Variable(as_dates(cells, column.format), cells, column)]
    return [Variable(as_text(cells, gaps), cells, column)]


def _ticks(cells: pl.Series, column: ColumnPlan, gaps: list[str]) -> list[pl.Series]:
    """A blank cell is a no. A single box keeps its column's name."""
    text = as_categories(cells, gaps, column.blank_marks).cast(pl.String).fill_null("")
    mark = re.escape(column.separator or "")
    start, end = (rf"(^|{mark})\s*", rf"\s*($|{mark})") if mark else ("^", "$")
    words = pl.Series(NO_AND_YES.categories, dtype=NO_AND_YES)
    return [
        words.gather(text.str.contains(start + pl.escape_regex(level) + end).cast(pl.UInt8)).alias(
            f"{cells.name}: {level}" if len(column.levels) > 1 else cells.name
        )
        for level in column.levels
    ]


def read_variables(
    table: Table, columns: dict[str, ColumnPlan], plan: Plan, wanted: Callable[[ColumnPlan], object]
) -> list[Variable]:
    """Read the wanted columns, stop at a number in doubt, and warn of cells that are of no use."""
    variables = []
    for name, column in columns.items():
        for place in covered(name, columns) if wanted(column) else ():
            variables += read_column(
                table.cells[table.find(place) or place].alias(place), column, plan
            )
    names = unique_names(variable.name for variable in variables)
    for name, variable in zip(names, variables, strict=True):
        variable.values = variable.values.alias(name)
        _check_decimal(variable, table, plan)
        if len(variable.strays):
            kind = "usable number" if variable.plan.kind is Kind.NUMBERS else "known level"
            text = (
                f"{name} has {count(len(variable.strays), 'cell')} with no {kind}, treated as "
                f"missing: {quoted(variable.cells, variable.strays, table.row_numbers)}."
            )
            table.cautions.append(Caution(text, name))
    return variables


def _check_decimal(variable: Variable, table: Table, plan: Plan) -> None:
    if variable.amounts is None or variable.plan.decimal or plan["decimal"]:
        return
    if len(rows := np.flatnonzero(variable.amounts.is_doubtful)):
        raise ValueError(
            f"{text_of(variable.cells)[int(rows[0])]!r} in {variable.name!r}, row "
            f"{table.row_numbers[rows[0]]}, can be read two ways. Say which mark comes before "
            f"decimals: {option('decimal', '.')} or {option('decimal', ',')}"
        )


def quoted(cells: pl.Series, rows: np.ndarray, row_numbers: np.ndarray, most: int = 3) -> str:
    """Return the first few of these cells, each with its row, if they give nobody away."""
    texts = privacy.quotable(text_of(cells.gather(rows[:most])))
    examples = [
        f"{'text' if text == privacy.WORDS else repr(text)} in row {number}"
        for text, number in zip(texts, row_numbers[rows[:most]], strict=True)
    ]
    return listing(examples + [f"{len(rows) - most:,} more"] * (len(rows) > most))

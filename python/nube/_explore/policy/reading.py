"""Decides how a file is laid out, and has it read."""

import os
import re
from pathlib import Path
from typing import Any

import clevercsv
import polars as pl

from ..._base.wording import listing
from ..options import option
from ..plan import Plan
from ..read.delimited import TextFile
from ..read.frames import from_frame, from_npy, from_parquet
from ..read.layout import Grid, cut
from ..read.numbers import parse
from ..read.reshaping import transposed, with_vectors_spread
from ..read.table import Table
from ..read.workbooks import WORKBOOKS, Sheet, Workbook
from .header import HEAD_ROWS, decide_header

_SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 30_000


def read_table(source: Any, plan: Plan, fewest_rows: int = 1, blank_rows: bool = False) -> Table:
    """Read a path, a data frame or an array. A sheet with too few rows gives way to a later one."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        try:
            table = _read_file(path, plan, fewest_rows, blank_rows)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise ValueError(f"cannot read {path.name} as a table: {cause}") from error
        table.file_name = path.name
    else:
        table = from_frame(source)
    if table.cells.is_empty():
        raise ValueError(f"{table.file_name or 'the table'} has no rows of data")
    table = with_vectors_spread(table)
    return transposed(table) if plan["transpose"] else table


def _read_file(path: Path, plan: Plan, fewest_rows: int, blank_rows: bool) -> Table:
    if not path.exists() or path.is_dir():
        raise FileNotFoundError(f"there is no file {path}")
    suffix, notes = path.suffix.lower(), []
    if plan["sheet"] is not None and suffix not in WORKBOOKS:
        raise ValueError(f"{plan.called('sheet')} is for workbooks, and {path.name} is not one")
    if suffix in (".parquet", ".pq"):
        return from_parquet(path)
    if suffix == ".npy":
        return from_npy(path)
    grid: Grid
    if suffix in WORKBOOKS:
        grid = _sheet(book := Workbook(path), plan, fewest_rows)
        if len(book.names) > 1:
            others = f"one of {listing(book.names)} ({option('sheet')})"
            notes.append(f"Read sheet {plan['sheet']!r}, {others}.")
    else:
        grid = TextFile(path, plan)
        plan.decide("separator", plan["separator"] or _separator(grid.start))
    told = sum(plan[key] or 0 for key in ("header_row", "name_rows", "label_rows"))
    decide_header(head := grid.head(HEAD_ROWS + told), plan)
    table = cut(grid, head, plan, blank_rows)
    table.notes[:0] = notes
    return table


def _separator(start: str) -> str:
    if declared := re.match(f'"?sep=([{_SEPARATORS}])', start):  # A line meant for Excel.
        return declared[1]
    # What is inside quotes says nothing, and the sample must not end there.
    edge = f"[^{_SEPARATORS}\n]"
    sample = re.sub(f'(?<!{edge})"[^"]*(?:""[^"]*)*"(?!{edge})', '"text"', start)
    dialect = clevercsv.Detector().detect(sample[:_SAMPLE_CHARACTERS], delimiters=_SEPARATORS)
    if dialect is None:
        raise ValueError(
            f"cannot tell what separates the columns. Give it: {option('separator', ';')}, or a "
            "comma, or tab."
        )
    return str(dialect.delimiter or ",")  # A lone column has none.


def _sheet(book: Workbook, plan: Plan, fewest_rows: int) -> Sheet:
    """Take the first sheet on show that has a column of numbers, or else the longest."""
    name, loaded = plan["sheet"], {}
    if name is None:
        for name in book.shown:
            loaded[name] = book.load(name)
            if _most_numbers(loaded[name]) >= fewest_rows:
                break
        else:
            if not loaded:
                raise ValueError(f"no sheet is on show. Name a hidden one with {option('sheet')}.")
            name = max(loaded, key=lambda name: len(loaded[name].rows))
    elif name not in book.names and name.isdecimal() and 1 <= int(name) <= len(book.names):
        name = book.names[int(name) - 1]
    elif name not in book.names:
        raise ValueError(
            f"{plan.called('sheet')} is {name!r}, but the sheets are {listing(book.names, 12)}"
        )
    plan.settings["sheet"], sheet = name, loaded.get(name) or book.load(name)
    if not sheet.rows:
        raise ValueError(
            f"sheet {name!r} is empty. Choose one with {option('sheet')}: {listing(book.names, 12)}"
        )
    return sheet


def _most_numbers(sheet: Sheet) -> int:
    """Return the most numbers near the top of any column that is mostly numbers."""
    tops = zip(*(row[:HEAD_ROWS] for row in sheet.head(HEAD_ROWS)), strict=True)
    found = (parse(pl.Series(cells)) for cells in tops)
    counts = ((int(each.is_number.sum()), each.is_filled.sum()) for each in found)
    return max((numbers for numbers, filled in counts if 2 * numbers >= filled), default=0)

"""Chooses a workbook's sheet, and reads it. Its numbers stay numbers."""

from pathlib import Path

import fastexcel
import polars as pl

from ..._base.wording import listing
from ..options import ReadOptions
from ..spelling import option
from .header import HEAD_ROWS, find_header
from .layout import table_under_header
from .numbers import read_numbers
from .table import Table, check_size
from .xlsx import Survey, hidden_sheets, survey_sheet

_XML_WORKBOOKS = (".xlsx", ".xlsm")
WORKBOOKS = (*_XML_WORKBOOKS, ".xlsb", ".xls", ".ods")
_EXACT_BELOW = 2**53


def read_workbook(
    path: Path, options: ReadOptions, keep_blank_rows: bool, fewest_rows: int
) -> Table:
    book = fastexcel.read_excel(path)
    names = book.sheet_names
    if options.sheet is None:
        name, (text, numbers) = _first_table(path, book, options, fewest_rows)
    else:
        name = str(options.sheet)
        if name not in names and name.isdecimal() and 1 <= int(name) <= len(names):
            name = names[int(name) - 1]
        if name not in names:
            raise ValueError(f"{path.name} has no sheet {name!r}; it has {listing(names, 12)}")
        text, numbers = _grids(path, book, name, even_hidden=True)
    if text.is_empty():
        raise ValueError(
            f"sheet {name!r} is empty. Choose one with {option('sheet')}: {listing(names, 12)}"
        )
    head = text.head(HEAD_ROWS + (options.header_row or 0)).fill_null("").rows()
    table = table_under_header(text, find_header(head, options), options, keep_blank_rows, numbers)
    table.cells = pl.DataFrame([_retyped(cells, table.typed_in(cells)) for cells in table.cells])
    if len(names) > 1 and options.sheet is None:
        table.notes.insert(0, f"Read sheet {name!r}, one of {listing(names)} ({option('sheet')}).")
    return table


def _first_table(
    path: Path, book: fastexcel.ExcelReader, options: ReadOptions, fewest_rows: int
) -> tuple[str, tuple[pl.DataFrame, pl.DataFrame]]:
    """Return the first sheet on show that has enough numbers, or else the next best."""
    hidden = hidden_sheets(path) if path.suffix.lower() in _XML_WORKBOOKS else set()
    sheets = []
    for name in book.sheet_names:
        if name not in hidden:
            grids = _grids(path, book, name, even_hidden=False)
            rows = _rows_of_numbers(grids[0], options)
            if rows >= fewest_rows:
                return name, grids
            sheets.append(((rows > 0, not grids[0].is_empty()), name, grids))
    if not sheets:
        raise ValueError(f"{path.name} shows no sheet. Name a hidden one with {option('sheet')}.")
    return max(sheets, key=lambda sheet: sheet[0])[1:]


def _rows_of_numbers(text: pl.DataFrame, options: ReadOptions) -> int:
    """Return the most numbers near the top of any column that is mostly numbers."""
    tops = (cells.drop_nulls().head(HEAD_ROWS) for cells in text[:, :HEAD_ROWS])
    columns = (read_numbers(cells, options.missing, options.decimal) for cells in tops)
    return max((column.values.count() for column in columns if column.share >= 0.5), default=0)


def _grids(
    path: Path, book: fastexcel.ExcelReader, name: str, even_hidden: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return all of a sheet's cells as text, and then just those that are stored as numbers."""
    nothing = pl.DataFrame(), pl.DataFrame()
    survey = Survey()
    if path.suffix.lower() in _XML_WORKBOOKS:
        survey = survey_sheet(path, name)
        if not survey.filled:
            return nothing

    def load(dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    sheet = load("string")
    if not sheet.height or (sheet.visible != "visible" and not even_hidden):
        return nothing
    check_size(sheet.height, sheet.width)
    left = sheet.selected_columns[0].absolute_index
    texts, numbers = [], []
    # fastexcel has no type for each cell. It makes floats of text too, but not booleans.
    views = sheet.to_polars(), load("float").to_polars(), load("boolean").to_polars()
    for place, (text, floats, flags) in enumerate(zip(*views, strict=True), left):
        stored = floats.set(flags.is_null() | text.is_in(["true", "false"]).fill_null(False), None)
        # It also rounds to nine places when it makes text of a number.
        rounded = (text.cast(pl.Float64, strict=False) != stored).fill_null(False)
        text = text.zip_with(~rounded, stored.cast(pl.String))
        if lost := {row: x for row, x in survey.lost.get(place, {}).items() if row < len(text)}:
            text = text.scatter(list(lost), list(lost.values()))
        texts.append(text)
        numbers.append(stored)
    return pl.DataFrame(texts), pl.DataFrame(numbers)


def _retyped(text: pl.Series, numbers: pl.Series | None) -> pl.Series:
    """Return a column as numbers or booleans if it holds nothing else."""
    if numbers is None:
        is_boolean = text.count() and text.is_in(["true", "false"]).all()
        return text == "true" if is_boolean else text
    if numbers.count() < text.count():
        return text
    whole = text.cast(pl.Int64, strict=False)
    if whole.count() == text.count():
        return whole
    # Whole numbers too long for either type keep their digits as text.
    is_long = (numbers.abs() >= _EXACT_BELOW).all() and text.str.contains(r"^\d+$").all()
    return text if is_long else numbers

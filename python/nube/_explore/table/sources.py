"""Reads each kind of file and data frame into a `Table`."""

import csv
import io
import os
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from ..options import ReadOptions
from ..wording import listing
from .layout import HEAD_ROWS, find_header, table_under_header
from .table import MOST_CELLS, MOST_ROWS, Table, check_size, unique_names

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = ",;\t|"
_SNIFFED_CHARACTERS = 20_000
_MOST_TEXT_BYTES = 8 * MOST_CELLS


def read_table(source: Any, options: ReadOptions, *, keep_blank_rows: bool = False) -> Table:
    """Read a path, a pandas or polars data frame, or a 2-D array."""
    if isinstance(source, str | os.PathLike):
        table = _read_file(Path(source), options, keep_blank_rows)
    elif isinstance(source, pl.DataFrame | pl.LazyFrame):
        table = _from_polars(source.lazy())
    elif is_pandas(source):
        table = _from_pandas(source)
    elif isinstance(source, np.ndarray):
        table = _from_array(source)
    else:
        raise TypeError(
            "the table must be a path, a pandas or polars DataFrame, or a 2-D NumPy array; "
            f"got {type(source).__name__}"
        )
    if table.cells.is_empty():
        raise ValueError(f"{table.file_name or 'the table'} has no rows of data")
    return table


def is_pandas(source: Any) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def _read_file(path: Path, options: ReadOptions, keep_blank_rows: bool) -> Table:
    if not path.exists() or path.is_dir():
        raise FileNotFoundError(f"there is no file {path}")
    suffix = path.suffix.lower()
    if options.sheet is not None and suffix not in _WORKBOOKS:
        raise ValueError(f"--sheet is for workbooks, and {path.name} is not one")
    try:
        if suffix in (".parquet", ".pq"):
            table = _from_polars(pl.scan_parquet(path, glob=False))
        elif suffix == ".npy":
            table = _read_npy(path)
        elif suffix in _WORKBOOKS:
            table = _read_workbook(path, options, keep_blank_rows)
        else:
            table = _read_text(path, options, keep_blank_rows)
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError, csv.Error) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise ValueError(f"cannot read {path.name} as a table: {cause}") from error
    table.file_name = path.name
    return table


def _read_text(path: Path, options: ReadOptions, keep_blank_rows: bool) -> Table:
    if path.stat().st_size > _MOST_TEXT_BYTES:
        raise ValueError(f"{path.name} is over {_MOST_TEXT_BYTES // 10**9} GB, the limit for text")
    try:
        text = path.read_text(encoding=options.encoding or "utf-8-sig").rstrip("\n")
    except LookupError:
        raise ValueError(f"--encoding {options.encoding} is not a known encoding") from None
    except UnicodeError:
        raise ValueError(
            f"{path.name} is not {options.encoding or 'UTF-8'} text. Give its encoding: --encoding "
            'cp1252 for a CSV from Excel on Windows, or --encoding utf-16 for its "Unicode Text".'
        ) from None
    if not text or text.isspace():
        raise ValueError(f"{path.name} is empty")
    start = text[: 200 * _SNIFFED_CHARACTERS]
    separator = _separator(start, options)
    rows = csv.reader(io.StringIO(start), delimiter=separator)
    head = list(islice(rows, HEAD_ROWS + (options.header_row or 0)))
    header = find_header(head, options)
    width = len(head[header - 1]) if header else max(map(len, head))
    check_size(text.count("\n") + 1 - header, width)

    has_quoted_cells = text[0] == '"' or '\n"' in text or f'{separator}"' in text
    # Our own first line fixes the grid's width, with spare columns to catch rows that overflow.
    ruler = separator.join(map(str, range(width + 2)))
    try:
        grid = pl.read_csv(
            f"{ruler}\n{text}\n".encode(),
            separator=separator,
            # Where no cell is quoted, a quotation mark stands for inches.
            quote_char='"' if has_quoted_cells else None,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.ComputeError as error:
        raise ValueError(
            f'{path.name} has a quotation mark (") that is out of place. Put the cell that holds '
            'it in quotes, with the mark doubled ("").'
        ) from error
    spare = pl.col(grid.columns[width:]).str.strip_chars() != ""
    overflowing = grid.select(pl.any_horizontal(spare)).to_series()[header:].arg_true()
    if len(overflowing):
        raise ValueError(
            f"row {header + overflowing[0] + 1} has more cells than the header's {width}. Put "
            f"quotes around cells that hold {separator!r}, or set --separator or --header-row."
        )
    table = table_under_header(grid[:, :width], header, options, keep_blank_rows)
    table.separator = separator
    return table


def _separator(start: str, options: ReadOptions) -> str:
    if options.separator is not None:
        separator = {"tab": "\t", "\\t": "\t"}.get(options.separator, options.separator)
        if len(separator.encode()) != 1 or separator.isalnum() or separator in '"\r\n':
            raise ValueError(f"--separator must be one mark, or the word tab; got {separator!r}")
        return separator
    # Titles and blank lines say nothing about the separator, and a lone column has none.
    lines = [line for line in start.split("\n")[:HEAD_ROWS] if set(line) & set(_SEPARATORS)]
    if not lines:
        return ","
    try:
        return csv.Sniffer().sniff("\n".join(lines)[:_SNIFFED_CHARACTERS], _SEPARATORS).delimiter
    except csv.Error:
        raise ValueError(
            "cannot tell what separates the columns. Give it: --separator ',' or ';' or tab."
        ) from None


def _read_workbook(path: Path, options: ReadOptions, keep_blank_rows: bool) -> Table:
    workbook = fastexcel.read_excel(path)
    names = workbook.sheet_names
    name = names[0] if options.sheet is None else str(options.sheet)
    if name not in names and name.isdecimal() and 1 <= int(name) <= len(names):
        name = names[int(name) - 1]
    if name not in names:
        raise ValueError(f"{path.name} has no sheet {name!r}; it has {listing(names, 12)}")
    sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    check_size(sheet.height, sheet.width)
    if not sheet.height:
        raise ValueError(f"sheet {name!r} is empty. Choose one with --sheet: {listing(names, 12)}")
    numbers = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    grid = pl.DataFrame(list(map(_with_every_digit, sheet.to_polars(), numbers)))
    head = grid.head(HEAD_ROWS + (options.header_row or 0)).fill_null("").rows()
    table = table_under_header(grid, find_header(head, options), options, keep_blank_rows)
    if len(names) > 1 and options.sheet is None:
        table.notes.insert(0, f"Read sheet {name!r}, the first of {listing(names)} (--sheet).")
    return table


def _with_every_digit(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Undo fastexcel's rounding to nine places when it turns a number into text."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return text.zip_with(~rounded, numbers.cast(pl.String))


def _read_npy(path: Path) -> Table:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise ValueError(f"cannot read {path.name} as an array of numbers: {error}") from error
    return _from_array(array)


def _from_array(array: np.ndarray) -> Table:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"the array must be numbers in rows and columns; got {array.ndim}-D {array.dtype}"
        )
    check_size(*array.shape)
    dtype = np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64
    values = np.ma.filled(array.astype(dtype, order="F"), np.nan)
    names = unique_names([None] * array.shape[1])
    return _from_columns([pl.Series(name, values[:, j]) for j, name in enumerate(names)])


def _from_polars(frame: pl.LazyFrame) -> Table:
    rows = frame.head(MOST_ROWS + 1).select(pl.len()).collect().item()
    check_size(rows, len(frame.collect_schema()))
    return _from_columns([part for column in frame.collect() for part in _flattened(column)])


def _flattened(column: pl.Series) -> list[pl.Series]:
    """Spread vectors of one length, such as embeddings, over columns; make other objects text."""
    if isinstance(column.dtype, pl.List | pl.Array):
        vectors = column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
        lengths = vectors.list.len().drop_nulls().unique()
        if column.dtype.inner.is_numeric() and len(lengths) == 1 and lengths[0]:
            check_size(len(column), lengths[0])
            return [vectors.list.get(j).alias(f"{column.name}_{j + 1}") for j in range(lengths[0])]
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return [pl.Series(column.name, cells, pl.String)]
    return [column]


def _from_pandas(frame: Any) -> Table:
    check_size(*frame.shape)
    columns = [_from_pandas_column(name, column) for name, column in frame.items()]
    if frame.index.name is None and frame.index.dtype.kind == "i":
        return _from_columns(columns)
    labels = frame.index.to_flat_index().to_series()
    (name,) = unique_names([frame.index.name or "index"], (column.name for column in columns))
    table = _from_columns([_from_pandas_column(name, labels), *columns])
    table.index = table.cells.columns[0]
    return table


def _from_pandas_column(name: object, column: Any) -> pl.Series:
    """Convert through NumPy, because `polars.from_pandas` needs pyarrow and refuses mixed types."""
    if column.dtype.kind in "iuf":
        exact = column.dtype.kind != "f" and not column.hasnans
        narrow = column.dtype == np.float32
        dtype = column.to_numpy().dtype if exact or narrow else np.float64
        return pl.Series(str(name), column.to_numpy(dtype, na_value=0 if exact else np.nan))
    text = pl.Series(str(name), list(map(str, column)), pl.String)
    return text.scatter(np.flatnonzero(column.isna()), None)


def _from_columns(columns: list[pl.Series]) -> Table:
    names = unique_names(column.name for column in columns)
    cells = pl.DataFrame([column.alias(name) for name, column in zip(names, columns, strict=True)])
    check_size(*cells.shape)
    return Table(cells, np.arange(1, cells.height + 1))

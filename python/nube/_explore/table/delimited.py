"""Reads CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

import clevercsv
import polars as pl

from ..options import ReadOptions
from ..spelling import option, option_name
from .header import HEAD_ROWS, find_header, lacks_first_name
from .layout import table_under_header
from .table import MOST_CELLS, Table, check_size

_SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 30_000
_START_CHARACTERS = 4_000_000  # A few rows of the widest table.
_MOST_BYTES = 8 * MOST_CELLS
_BATCH_CELLS = 1_000_000


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    usual = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


@_cells_of_any_length()
def read_delimited(path: Path, options: ReadOptions, keep_blank_rows: bool) -> Table:
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError(f"{path.name} is over {_MOST_BYTES // 10**9} GB, the limit for text")
    with _opened(path, options) as file:
        start = _without_padding(file.read(_START_CHARACTERS))
        if not start.strip():
            raise ValueError(f"{path.name} is empty")
        separator = _separator(start, options)
        head = list(islice(_rows(start, separator), HEAD_ROWS + (options.header_row or 0)))
        header = find_header(head, options)
        names = len(head[header - 1]) if header else max(map(len, head))
        if path.is_file():  # A pipe can be read only once.
            check_size(_count_lines(path, options) - header, names)
        text = (start + _without_padding(file.read())).rstrip("\n")

    has_row_names = lacks_first_name(head, header)
    width = names + has_row_names
    grid = _grid(text, separator, width)
    check_size(grid.height - header, width)
    overflowing = (grid[header:, width].str.strip_chars() != "").arg_true()
    if len(overflowing):
        raise ValueError(
            f"row {header + overflowing[0] + 1} has more cells than the header's {names}. Put "
            f"quotes around cells that hold {separator!r}, or set {option('separator')} or "
            f"{option('header_row')}. If the header is one name short, give every column a name."
        )
    grid = grid[:, :width]
    if has_row_names:
        shifted = [None, *grid.row(header - 1)[:-1]]
        grid = pl.DataFrame([c.scatter(header - 1, x) for c, x in zip(grid, shifted, strict=True)])
    table = table_under_header(grid, header, options, keep_blank_rows)
    table.separator = separator
    if has_row_names:
        table.warnings += (
            "The header is one name short, so the first column was taken for row names, as R "
            "writes them. If another column lacks its name, add it to the header.",
        )
    return table


@contextmanager
def _opened(path: Path, options: ReadOptions) -> Iterator[TextIO]:
    try:
        file = path.open(encoding=options.encoding or "utf-8")
    except LookupError:
        given = option("encoding", options.encoding)
        raise ValueError(f"{given} is not a known encoding") from None
    try:
        with file:
            yield file
    except UnicodeError:
        raise ValueError(
            f"{path.name} is not {options.encoding or 'UTF-8'} text. Give its encoding: "
            f"{option('encoding', 'cp1252')} for a CSV from Excel on Windows, or "
            f'{option("encoding", "utf-16")} for its "Unicode Text".'
        ) from None


def _without_padding(text: str) -> str:
    """Drop NULs and byte-order marks, which files that were joined have in the middle too."""
    return text.replace("\ufeff", "").replace("\0", "")


def _count_lines(path: Path, options: ReadOptions) -> int:
    with _opened(path, options) as file:
        return sum(part.count("\n") for part in iter(lambda: file.read(_START_CHARACTERS), ""))


def _separator(start: str, options: ReadOptions) -> str:
    if options.separator is not None:
        separator = {"tab": "\t", "\\t": "\t"}.get(options.separator, options.separator)
        if len(separator.encode()) != 1 or separator.isalnum() or separator in '"\r\n':
            raise ValueError(
                f"{option_name('separator')} must be one mark, or the word tab; got {separator!r}"
            )
        return separator
    if declared := re.match(f'"?sep=([{_SEPARATORS}])', start):  # A line meant for Excel.
        return declared[1]
    dialect = clevercsv.Detector().detect(start[:_SAMPLE_CHARACTERS], delimiters=_SEPARATORS)
    if dialect is None:
        raise ValueError(
            f"cannot tell what separates the columns. Give it: {option('separator', ';')}, or a "
            "comma, or tab."
        )
    return dialect.delimiter or ","  # A lone column has none.


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def _grid(text: str, separator: str, width: int) -> pl.DataFrame:
    """Return `width` columns, and one more for whatever a row holds past them."""
    names = list(map(str, range(width + 1)))
    # polars is several times quicker, but it takes no long row, inch mark or space before a quote.
    if f'{separator} "' not in text[:_SAMPLE_CHARACTERS]:
        with suppress(pl.exceptions.ComputeError):
            ruled = f"{separator.join(names)}\n{text}\n".encode()
            return pl.read_csv(ruled, separator=separator, infer_schema=False)
    rows = _fitted_rows(text, separator, width)
    batches = iter(lambda: list(islice(rows, _BATCH_CELLS // width)), [])
    schema = dict.fromkeys(names, pl.String)
    grid = pl.concat(pl.DataFrame(batch, schema, orient="row") for batch in batches)
    return grid.select(pl.all().replace("", None)).rechunk()


def _fitted_rows(text: str, separator: str, width: int) -> Iterator[list[str]]:
    read = 0
    try:
        for row in _rows(text, separator, strict=True):
            read += 1
            yield [*row[:width], *[""] * (width - len(row)), "".join(row[width:])]
    except csv.Error:
        raise ValueError(
            f'row {read + 1} has a quotation mark (") that is out of place. Put the cell that '
            'holds it in quotes, with the mark doubled ("").'
        ) from None

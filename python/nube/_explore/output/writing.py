"""Writes rows as CSV, xlsx or Parquet, so that a spreadsheet runs none of their text."""

from contextlib import nullcontext
from pathlib import Path
from typing import IO

import polars as pl
import xlsxwriter

from ..read.table import unique_names

# The page's download uses these patterns too.
FORMULA = r"^[\s\x85]*[=+\-@]|^[\t\r]"
HARMLESS = r"^\s*[+-]?[0-9.,]*([eE][+-]?[0-9]+)?%?\s*$"
TYPED_FORMATS = (".xlsx", ".parquet", ".pq")
_OTHER_FORMATS = (".xls", ".xlsm", ".xlsb", ".ods", ".npy", ".json", ".feather", ".gz", ".zip")
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?$"
_ROWS_AT_ONCE = 10_000
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767


def check_format(path: Path) -> None:
    if path.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(
            f"cannot write {path.name}: the formats are .csv, .tsv, .xlsx and .parquet"
        )


def write_rows(rows: pl.DataFrame, draft: Path, suffix: str) -> None:
    if suffix not in TYPED_FORMATS:
        return write_csv(rows, draft, "\t" if suffix == ".tsv" else ",")
    rows = pl.DataFrame([*map(_typed, rows)])
    return _write_xlsx(rows, draft) if suffix == ".xlsx" else rows.write_parquet(draft)


def write_csv(rows: pl.DataFrame, target: Path | IO[bytes], separator: str = ",") -> None:
    """Write UTF-8. Text that would start a formula gets a leading apostrophe."""
    names = unique_names(_defused(pl.Series(rows.columns)))
    with target.open("wb") if isinstance(target, Path) else nullcontext(target) as file:
        # In parts, since embeddings take several times their memory once they are text.
        for start in range(0, max(rows.height, 1), _ROWS_AT_ONCE):
            part = (_defused(_flat(column)) for column in rows.slice(start, _ROWS_AT_ONCE))
            frame = pl.DataFrame(dict(zip(names, part, strict=True)))
            frame.write_csv(file, include_header=not start, separator=separator)


def _flat(column: pl.Series) -> pl.Series:
    """Write vectors as JSON does."""
    if not column.dtype.is_nested():
        return column
    places = column.cast(pl.List(pl.String)).list.eval(pl.element().fill_null("null"))
    return ("[" + places.list.join(",") + "]").alias(column.name)


def _defused(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    risky = (text.str.contains(FORMULA) & ~text.str.contains(HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(risky, text) if risky.any() else text


def _typed(column: pl.Series) -> pl.Series:
    """Make numbers of a text file's column, unless that would lose a zero or a digit."""
    if (
        column.dtype != pl.String
        or not column.count()
        or not column.str.contains(_PLAIN_NUMBER).all()
    ):
        return column
    return column.cast(pl.Float64 if column.str.contains(".", literal=True).any() else pl.Int64)


def _write_xlsx(rows: pl.DataFrame, draft: Path) -> None:
    rows = pl.DataFrame([*map(_for_a_sheet, map(_flat, rows))])
    longest = max((x.str.len_chars().max() or 0 for x in rows if x.dtype == pl.String), default=0)
    if rows.height > _SHEET_ROWS or rows.width > _SHEET_COLUMNS or longest > _CELL_CHARACTERS:  # type: ignore[operator]
        raise ValueError(
            f"a sheet holds {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and "
            f"{_CELL_CHARACTERS:,} characters a cell. Write .csv or .parquet."
        )
    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    dates = {"default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with draft.open("r+b") as file, xlsxwriter.Workbook(file, options | dates) as book:
        sheet = book.add_worksheet("rows")
        # Left to itself, XlsxWriter makes formulas and links of some text.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, rows.columns, book.add_format({"bold": True}))
        for number, row in enumerate(rows.iter_rows(), 1):
            sheet.write_row(number, 0, row)


def _for_a_sheet(column: pl.Series) -> pl.Series:
    """A spreadsheet keeps 15 digits of a number, so longer identifiers go as text."""
    if column.dtype.is_float():
        return column.fill_nan(None)
    is_long = column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 1e15).any()
    return (
        column.cast(pl.String)
        if is_long or column.dtype in (pl.Enum, pl.Categorical, pl.Time)
        else column
    )

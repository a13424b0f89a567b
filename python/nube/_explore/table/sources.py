"""Hands each kind of file and data frame to its reader."""

import os
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from ..options import ReadOptions
from ..spelling import option_name
from .delimited import read_delimited
from .frames import from_array, from_pandas, from_polars, is_pandas
from .table import Table
from .transposing import transposed
from .workbooks import WORKBOOKS, read_workbook


def read_table(
    source: Any, options: ReadOptions, *, keep_blank_rows: bool = False, fewest_rows: int = 1
) -> Table:
    """Read a path, a pandas or polars data frame, or a 2-D array.

    A workbook's sheets with under `fewest_rows` rows of numbers give way to a later one.
    """
    if isinstance(source, str | os.PathLike):
        table = _read_file(Path(source), options, keep_blank_rows, fewest_rows)
    elif isinstance(source, pl.DataFrame | pl.LazyFrame):
        table = from_polars(source.lazy())
    elif is_pandas(source):
        table = from_pandas(source)
    elif isinstance(source, np.ndarray):
        table = from_array(source)
    else:
        raise TypeError(
            "the table must be a path, a pandas or polars DataFrame, or a 2-D NumPy array; "
            f"got {type(source).__name__}"
        )
    if table.cells.is_empty():
        raise ValueError(f"{table.file_name or 'the table'} has no rows of data")
    return transposed(table, options) if options.transpose else table


def _read_file(path: Path, options: ReadOptions, keep_blank_rows: bool, fewest_rows: int) -> Table:
    if not path.exists() or path.is_dir():
        raise FileNotFoundError(f"there is no file {path}")
    suffix = path.suffix.lower()
    if options.sheet is not None and suffix not in WORKBOOKS:
        raise ValueError(f"{option_name('sheet')} is for workbooks, and {path.name} is not one")
    try:
        if suffix in (".parquet", ".pq"):
            table = from_polars(pl.scan_parquet(path, glob=False))
        elif suffix == ".npy":
            table = _read_npy(path)
        elif suffix in WORKBOOKS:
            table = read_workbook(path, options, keep_blank_rows, fewest_rows)
        else:
            table = read_delimited(path, options, keep_blank_rows)
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise ValueError(f"cannot read {path.name} as a table: {cause}") from error
    table.file_name = path.name
    return table


def _read_npy(path: Path) -> Table:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise ValueError(f"cannot read {path.name} as an array of numbers: {error}") from error
    return from_array(array)

"""From a file or a data frame to named columns, and which of them are measurements."""

from .columns import Column, classify_columns, measured_columns
from .frames import is_pandas
from .numbers import as_text, present
from .sources import read_table
from .table import Table, unique_names
from .writing import write_csv

__all__ = [
    "Column",
    "Table",
    "as_text",
    "classify_columns",
    "is_pandas",
    "measured_columns",
    "present",
    "read_table",
    "unique_names",
    "write_csv",
]

"""From a file or a data frame to named columns, and which of them are measurements."""

from . import privacy, roles
from .columns import Column, classify_columns, measured_columns
from .frames import is_pandas
from .numbers import as_text, present
from .roles import is_yes_or_no
from .sources import read_table
from .table import Table, unique_names
from .writing import write_csv

__all__ = [
    "Column",
    "Table",
    "as_text",
    "classify_columns",
    "is_pandas",
    "is_yes_or_no",
    "measured_columns",
    "present",
    "privacy",
    "read_table",
    "roles",
    "unique_names",
    "write_csv",
]

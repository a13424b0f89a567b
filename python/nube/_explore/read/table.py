"""A table as it was read, its names, and the limits on its size."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from ..._base.wording import listing

MOST_ROWS = 5_000_000
MOST_COLUMNS = 50_000
MOST_CELLS = 500_000_000
MOST_BYTES = 4_000_000_000  # Of text, or of a workbook once it is unpacked.


class Caution(NamedTuple):
    """A warning. One about a column may quote its cells, so a page without rows leaves it out."""

    text: str
    column: str | None = None


@dataclass
class Table:
    """Cells, not yet interpreted: a text file's are all strings."""

    cells: pl.DataFrame
    row_numbers: np.ndarray  # As a spreadsheet shows them; from 1 where there is no header line.
    file_name: str | None = None
    notes: list[str] = field(default_factory=list)  # What reading skipped or chose.
    cautions: list[Caution] = field(default_factory=list)
    index: list[str] = field(default_factory=list)  # Columns that label the rows, as in pandas.
    vectors: dict[str, int] = field(default_factory=dict)  # The length of each that was spread.
    embeddings: dict[str, pl.Series] = field(default_factory=dict)  # The long ones, as they came.
    orders: dict[str, list[str]] = field(default_factory=dict)  # Of pandas' ordered categories.
    # In a log that has been summed up, the columns that were made of each of the log's.
    summaries: dict[str, list[str]] = field(default_factory=dict)

    @property
    def width(self) -> int:
        """How many columns it has, with each embedding as one."""
        return self.cells.width - sum(self.vectors[name] - 1 for name in self.embeddings)

    def find(self, name: object) -> str | None:
        """Return the column or vector of this name, or the only one that differs just in style."""
        wanted = _tidy(name)
        similar = self._by_folded_name.get(_folded(wanted), [])
        return wanted if wanted in similar else similar[0] if len(similar) == 1 else None

    def require(self, name: object, subject: str) -> str:
        """Return the column that an option or a key names, or raise an error with suggestions."""
        if found := self.find(name):
            return found
        numbered = re.fullmatch(r"column #([1-9]\d{0,8})", str(name))
        if numbered and int(numbered[1]) <= self.cells.width:
            return self.cells.columns[int(numbered[1]) - 1]
        close = difflib.get_close_matches(str(name), self.cells.columns, n=1)
        hint = (
            f"Did you mean {close[0]!r}?"
            if close
            else f"The columns are {listing(self.cells.columns, 12)}."
        )
        raise ValueError(f"{subject} names {name!r}, which is not a column. {hint}")

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in dict.fromkeys([*self.cells.columns, *self.vectors, *self.summaries]):
            groups.setdefault(_folded(name), []).append(name)
        return groups


def check_size(rows: int, columns: int) -> None:
    sizes = (rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")
    for size, limit, what in (*sizes, (rows * columns, MOST_CELLS, "cells")):
        if size > limit:
            raise ValueError(
                f"the table has more than {limit:,} {what}, which is the limit. "
                "Take a part of it, or use nube's estimators from Python."
            )


def check_bytes(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise ValueError(f"{name} holds over {MOST_BYTES // 10**9} GB of text, which is the limit")


def unique_names(names: Iterable[object], taken: Iterable[str] = ()) -> list[str]:
    """Tidy column names, name the blank ones by position, and number the repeats."""
    used = set(taken)
    repeats: dict[str, int] = {}
    result = []
    for position, given in enumerate(names, 1):
        name = base = _tidy(given) or f"column_{position}"
        while name in used:
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base}_{repeats[base]}"
        used.add(name)
        result.append(name)
    return result


def _folded(name: str) -> str:
    return name.casefold().replace("_", " ")


def _tidy(name: object) -> str:
    text = unicodedata.normalize("NFC", "" if name is None else str(name))
    text = re.sub(r"[\s\x00-\x1f\x7f\u200b\ufeff]+", " ", text).strip()
    # polars would take these two forms for patterns that select other columns.
    return f"({text})" if re.fullmatch(r"\*|\^.*\$", text) else text

"""A table as it was read, its names, and the limits on its size."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from ..._base.wording import listing
from ..spelling import option_name

MOST_ROWS = 5_000_000
MOST_COLUMNS = 50_000
MOST_CELLS = 500_000_000


@dataclass
class Table:
    """Cells, not yet interpreted: a text file's are all strings."""

    cells: pl.DataFrame
    row_numbers: np.ndarray  # As a spreadsheet shows them; from 1 where there is no header line.
    file_name: str | None = None
    notes: list[str] = field(default_factory=list)  # What reading skipped or chose.
    separator: str | None = None
    index: str | None = None  # The column that names the rows, such as a pandas index.
    # The cells that came as numbers in columns of text, with null for the others.
    typed: dict[str, pl.Series] | None = None
    warnings: tuple[str, ...] = ()
    is_transposed: bool = False

    def typed_in(self, cells: pl.Series) -> pl.Series | None:
        return (self.typed or {}).get(cells.name) if cells.dtype == pl.String else None

    def find(self, name: object) -> str | None:
        """Return the column of this name, or else the only one that differs just in style."""
        wanted = _tidy(name)
        similar = self._by_folded_name.get(_folded(wanted), [])
        return wanted if wanted in similar else similar[0] if len(similar) == 1 else None

    def number_of(self, name: str) -> str:
        """Return what an option may call a column in place of its name."""
        return f"column #{self.cells.get_column_index(name) + 1}"

    def require(self, name: object, argument: str) -> str:
        """Return the column that an option names, or raise an error with suggestions."""
        numbered = re.fullmatch(r"column #([1-9]\d{0,8})", str(name))
        if numbered and name not in self.cells.columns and int(numbered[1]) <= self.cells.width:
            return self.cells.columns[int(numbered[1]) - 1]
        if found := self.find(name):
            return found
        close = difflib.get_close_matches(str(name), self.cells.columns, n=1)
        hint = (
            f"Did you mean {close[0]!r}?"
            if close
            else f"The columns are {listing(self.cells.columns, 12)}."
        )
        raise ValueError(f"{option_name(argument)} names {name!r}, which is not a column. {hint}")

    def require_all(self, names: Sequence[str], argument: str) -> list[str]:
        """Return the columns that an option lists, one an item or separated by commas."""
        groups = ([name] if self.find(name) else name.split(",") for name in names)
        return [self.require(name, argument) for group in groups for name in group]

    def mode_and_names(
        self, given: Sequence[str], argument: str, modes: Sequence[str]
    ) -> tuple[str | None, list[str]]:
        """Split an option that takes columns, one of a few words, or both."""
        items = [x for item in given for x in ([item] if self.find(item) else item.split(","))]
        words = {item for item in items if item in modes and item not in self.cells.columns}
        if len(words) > 1:
            raise ValueError(f"{option_name(argument)} cannot be both {listing(sorted(words))}")
        try:
            names = [self.require(item, argument) for item in items if item not in words]
        except ValueError as error:
            raise ValueError(f"{error} It also takes one of: {', '.join(modes)}.") from None
        return words.pop() if words else None, names

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self.cells.columns:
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

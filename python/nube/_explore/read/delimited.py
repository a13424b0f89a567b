"""Reads CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl

from ..options import option
from ..plan import Plan
from .table import check_bytes, check_size

_START_CHARACTERS = 4_000_000  # A few rows of the widest table.
_BATCH_CELLS = 1_000_000


class TextFile:
    """A file of which only the start is read, until its size is known to be within the limits."""

    def __init__(self, path: Path, plan: Plan) -> None:
        check_bytes(path.stat().st_size, path.name)
        self._path, self._plan = path, plan
        with self._opened() as file:
            # A pipe can be read only once.
            self.start = _without_padding(file.read(_START_CHARACTERS if path.is_file() else -1))
        if not self.start.strip():
            raise ValueError(f"{path.name} is empty")

    def head(self, rows: int) -> list[list[str]]:
        with _cells_of_any_length():
            return list(islice(self._rows(self.start), rows))

    def body(self, skipped: int, width: int) -> pl.DataFrame:
        """Return the rows after the first few, and refuse one that is too long."""
        text = self.start
        if self._path.is_file():
            with self._opened() as file:
                parts = iter(lambda: file.read(_START_CHARACTERS), "")
                check_size(sum(part.count("\n") for part in parts) - skipped, width)
                file.seek(0)
                text = _without_padding(file.read())
        with _cells_of_any_length():
            grid = self._grid(text.rstrip("\n"), width)[skipped:]
        check_size(grid.height, width)
        if len(overflowing := (grid[:, width].str.strip_chars() != "").arg_true()):
            raise ValueError(
                f"row {skipped + overflowing[0] + 1} has more cells than the header's {width}. Put "
                f"quotes around cells that hold {self._separator!r}, or set {option('separator')} "
                f"or {option('header_row')}. If the header is one name short, give every column a "
                "name."
            )
        return grid[:, :width]

    @property
    def _separator(self) -> str:
        given = self._plan["separator"]
        mark = {"tab": "\t", "\\t": "\t"}.get(given, given)
        if len(mark.encode()) != 1 or mark.isalnum() or mark in '"\r\n':
            subject = self._plan.called("separator")
            raise ValueError(f"{subject} must be one mark, or the word tab; got {mark!r}")
        return str(mark)

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        encoding = self._plan["encoding"]
        try:
            file = self._path.open(encoding=encoding)
        except LookupError:
            subject = self._plan.called("encoding")
            raise ValueError(f"{subject} is {encoding!r}, which is not a known encoding") from None
        try:
            with file:
                yield file
        except UnicodeError:
            raise ValueError(
                f"{self._path.name} is not {encoding.upper()} text. Give its encoding: "
                f"{option('encoding', 'cp1252')} for a CSV from Excel on Windows, or "
                f'{option("encoding", "utf-16")} for its "Unicode Text".'
            ) from None

    def _escapes_quotes(self, text: str) -> bool:
        """Spark writes \\" for a quotation mark. Any other writer would have doubled the mark."""
        mark = re.escape(self._separator)
        pattern = rf'(?m)(^|{mark})"[^"\n]*\\"[^"{mark}\n]'
        return '\\"' in text and re.search(pattern, text) is not None

    def _rows(self, text: str, strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            (line[0] for line in re.finditer(r".*\n|.+", text)),
            delimiter=self._separator,
            skipinitialspace=self._separator != " ",
            escapechar="\\" if self._escapes_quotes(text) else None,
            strict=strict,
        )

    def _grid(self, text: str, width: int) -> pl.DataFrame:
        """Return `width` columns, and one more for whatever a row holds past them."""
        names, separator = list(map(str, range(width + 1))), self._separator
        # polars is several times quicker, but it takes no long row, inch mark, escaped quote or
        # space before a quote.
        if f'{separator} "' not in self.start and not self._escapes_quotes(text):
            with suppress(pl.exceptions.ComputeError):
                ruled = f"{separator.join(names)}\n{text}\n".encode()
                return pl.read_csv(ruled, separator=separator, infer_schema=False)
        rows = self._fitted_rows(text, width)
        batches = iter(lambda: list(islice(rows, _BATCH_CELLS // width)), [])
        schema = dict.fromkeys(names, pl.String)
        grid = pl.concat(pl.DataFrame(batch, schema, orient="row") for batch in batches)
        return grid.select(pl.all().replace("", None)).rechunk()

    def _fitted_rows(self, text: str, width: int) -> Iterator[list[str]]:
        read = 0
        try:
            for row in self._rows(text, strict=True):
                read += 1
                yield [*row[:width], *[""] * (width - len(row)), "".join(row[width:])]
        except csv.Error:
            raise ValueError(
                f'row {read + 1} has a quotation mark (") that is out of place. Put the cell that '
                'holds it in quotes, with the mark doubled ("").'
            ) from None


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    usual = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _without_padding(text: str) -> str:
    """Drop NULs and byte-order marks, which files that were joined have in the middle too."""
    return text.replace("\ufeff", "").replace("\0", "")

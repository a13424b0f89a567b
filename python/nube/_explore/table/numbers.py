"""Reads a column of cells as numbers, however people typed them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

_GAPS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n")
_GAPS_AMONG_NUMBERS = ("none", "missing", "-", "--", "–", "—", ".", "..", "?")
_MINUS = "[-−–]"
_CURRENCY = "[$€£¥₹]"
_AMOUNT = (
    rf"^(?<before>\(|\+|{_MINUS})?(?<currency>{_CURRENCY})?\s?(?<inside>{_MINUS})?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?\.?)(?<exponent>[eE][+-]?[0-9]+)?"
    rf"\s?(?<unit>%|{_CURRENCY}|[\p{{L}}°][\p{{L}}/²³]{{0,5}})?(?<after>\)|-)?$"
)
_INDIAN_GROUPS = "[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


@dataclass
class Numbers:
    """One column's numbers, and what stood in the way."""

    values: pl.Series  # Finite floats, and null for gaps and strays.
    strays: np.ndarray  # The positions of cells that hold something else.
    decimal: str | None = None  # The mark that the cells prove.
    doubtful: int | None = None  # A cell such as 1,234, if nothing in the column settles it.
    unit: str = ""
    plain: pl.Series | None = None  # The cells with their numbers respelled, if any needed it.
    other_units: int = 0  # How many of the strays are amounts in another unit.

    @property
    def share(self) -> float:
        """The share of filled cells that are numbers."""
        return self.values.count() / max(self.filled, 1)

    @property
    def filled(self) -> int:
        return self.values.count() + len(self.strays)


def present(values: pl.Series) -> np.ndarray:
    """Return the numbers without the gaps."""
    return (values.drop_nulls() if values.has_nulls() else values).to_numpy()


def as_text(cells: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    """Return trimmed text, with null for every spelling of a gap."""
    text = cells.cast(pl.String).str.strip_chars()
    gaps = [*_GAPS, *(word.lower() for word in missing)]
    return text.set(text.str.to_lowercase().is_in(gaps).fill_null(False), None)


def read_numbers(cells: pl.Series, missing: Sequence[str], decimal: str | None) -> Numbers:
    """Read cells; those such as 1,234 take the given decimal mark, or the one the others show."""
    if cells.dtype.is_numeric():
        values = cells if cells.dtype == pl.Float32 else cells.cast(pl.Float64)
        numbers = Numbers(values, np.flatnonzero(np.isinf(values.to_numpy())))
    else:
        numbers = _parse(as_text(cells, [*_GAPS_AMONG_NUMBERS, *missing]), decimal)
        if numbers.plain is not None:
            numbers.plain = numbers.plain.fill_null(cells.cast(pl.String))
    array = numbers.values.to_numpy()
    gaps = ~np.isfinite(array)
    if missing:
        codes = pl.Series(missing).cast(numbers.values.dtype, strict=False)
        gaps |= np.isin(array, codes.to_numpy())
    if gaps.any():
        numbers.values = pl.Series(cells.name, np.where(gaps, np.nan, array), nan_to_null=True)
    return numbers


def _parse(text: pl.Series, decimal: str | None) -> Numbers:
    values = text.cast(pl.Float64, strict=False)
    if values.count() < text.count() or decimal == ",":
        return _parse_amounts(text, decimal)
    either_way = text.str.contains(_EITHER_WAY)
    proven = (text.str.contains(".", literal=True) & ~either_way).any()
    doubtful = None if proven or decimal else _first(either_way)
    return Numbers(values, _strays(text, values), "." if proven else None, doubtful)


def _parse_amounts(text: pl.Series, decimal: str | None) -> Numbers:
    """Read signs, thousands marks, decimal commas and a unit that the column shares."""
    parts = text.str.normalize("NFKC").str.extract_groups(_AMOUNT).struct.unnest()
    point, comma = (_respelled(parts["digits"], mark) for mark in ".,")
    only_point = (point.is_not_null() & comma.is_null()).sum()
    only_comma = (comma.is_not_null() & point.is_null()).sum()
    proven = None if only_point == only_comma == 0 else "." if only_point >= only_comma else ","
    digits = comma.fill_null(point) if (decimal or proven) == "," else point.fill_null(comma)

    units = parts["currency"].fill_null("") + parts["unit"].fill_null("")
    common = units.filter(digits.is_not_null()).mode().sort()
    unit = common[0] if len(common) else ""
    before, after = parts["before"].fill_null("+"), parts["after"].fill_null("")
    sound = units.is_in(["", unit]) & ((before == "(") == (after == ")"))
    negative = (before != "+") | (after == "-") | parts["inside"].is_not_null()
    sign = negative.replace_strict({True: "-", False: ""}, return_dtype=pl.String)
    plain = (sign + digits + parts["exponent"].fill_null("")).set(~sound, None).alias(text.name)

    values = plain.cast(pl.Float64, strict=False)
    strays = _strays(text, values)
    doubtful = None if proven or decimal else _first(point != comma)
    other_units = digits.count() - plain.count()
    return Numbers(values, strays, proven, doubtful, unit, None if unit else plain, other_units)


def _respelled(digits: pl.Series, decimal: str) -> pl.Series:
    """Return digits as Python writes them, or null where they make no sense with this mark."""
    thousands = r"[,'’\s]" if decimal == "." else r"[.'’\s]"
    grouped = rf"[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+"
    if decimal == ".":
        grouped += f"|{_INDIAN_GROUPS}"
    valid = digits.str.contains(rf"^([0-9]*|{grouped})([{decimal}][0-9]*)?$")
    plain = digits.str.replace_all(thousands, "").str.replace(decimal, ".", literal=True)
    return plain.set(~valid.fill_null(False), None)


def _strays(text: pl.Series, values: pl.Series) -> np.ndarray:
    return np.flatnonzero(text.is_not_null().to_numpy() & ~np.isfinite(values.to_numpy()))


def _first(flags: pl.Series) -> int | None:
    return flags.arg_true()[0] if flags.any() else None
